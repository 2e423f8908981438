"""The part of `tensormod verify` that must run inside Python. It makes calls and judges nothing."""
