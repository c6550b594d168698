"""What PyTorch passes to its BLAS. It prints the same with and without `rekern-run blas`."""

import sys
import time

import torch


def unaligned_weights():
    """A mapped safetensors file puts them at any address."""
    for size in (4, 300):
        weights = (torch.arange(size * size) % 7).float()
        buffer = bytearray(2) + weights.numpy().tobytes()
        mapped = torch.frombuffer(buffer, dtype=torch.float32, offset=2).view(size, size)
        ones = torch.ones(size, size)
        print((ones @ mapped).sum(0).tolist(), torch.mv(mapped, ones[0]).tolist())


def product_in_place():
    x = torch.ones(4, 4)
    print(x.addmm_(x, 2 * torch.eye(4)).tolist())


def threads():
    """Whether any other thread works on a product."""
    square = torch.ones(1500, 1500)
    for count in (1, 2):
        torch.set_num_threads(count)
        time.sleep(0.8)
        before = time.process_time() - time.thread_time()
        product = square @ square
        print(time.process_time() - time.thread_time() - before > 0.001, product.unique().tolist())


globals()[sys.argv[1]]()
