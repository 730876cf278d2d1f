"""Choosing the device and the precision, and getting the most from a CPU."""

import ctypes
import platform
from typing import Literal

import torch

from rgbz.errors import UserError

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]
DTYPES = {"32-true": torch.float32, "bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def pick_device(wanted: str) -> torch.device:
    """The named device; for "auto", CUDA where there is one."""
    if wanted == "auto":
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
    if wanted.startswith("cuda") and not torch.cuda.is_available():
        raise UserError("There is no CUDA device here, or torch was built without CUDA.")
    return torch.device(wanted)


def pick_precision(wanted: str, device: torch.device) -> Precision:
    """For "auto": bfloat16 where the hardware has it, float16 on older GPUs, otherwise float32."""
    if wanted != "auto":
        return "32-true" if "32" in wanted else "bf16-mixed" if "bf" in wanted else "16-mixed"
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if native else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    mixed = precision != "32-true"
    return torch.autocast(device.type, DTYPES[precision] if mixed else None, enabled=mixed)


def keep_freed_memory() -> None:
    """Stop glibc from handing large blocks back, only to have the kernel zero them again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
