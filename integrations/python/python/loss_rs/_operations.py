"""PyTorch's operations, under the names by which a recorded program calls them."""

from typing import Any

import torch
from torch import Tensor


class Operations:
    """The operations of one device in one float type. None of them waits for the device."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        self.is_single = dtype == torch.float32

    def __getattr__(self, name: str) -> Any:
        # Whatever goes element by element, and `reshape` and `broadcast_to`.
        return getattr(torch, name)

    def constant(self, value: float) -> Tensor:
        return torch.full((1, 1), value, dtype=self.dtype, device=self.device)

    def position(self, row_len: int) -> Tensor:
        return torch.arange(row_len, device=self.device).to(self.dtype).unsqueeze(0)

    def convert(self, a: Tensor) -> Tensor:
        return a.to(self.dtype)

    def row_sum(self, a: Tensor) -> Tensor:
        return a.sum(1, keepdim=True)

    def row_max(self, a: Tensor) -> Tensor:
        return a.amax(1, keepdim=True)

    def pick(self, row: Tensor, index: Tensor) -> Tensor:
        return row.take_along_dim(index.long(), dim=1)

    def column(self, a: Tensor, index: int) -> Tensor:
        return a[:, index : index + 1]

    def join(self, columns: list[Tensor]) -> Tensor:
        return torch.cat(columns, dim=1)

    def total(self, a: Tensor) -> Tensor:
        return a.sum(0, keepdim=True)
