struct Storage;
