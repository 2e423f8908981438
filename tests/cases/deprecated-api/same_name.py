# flags: --torch 2.14
from torch.cuda.amp import GradScaler

scaler = GradScaler(**options)  # <- unsafe
