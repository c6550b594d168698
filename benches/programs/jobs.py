"""Serves the jobs of the Python library that its argument names. Each returns a checksum."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

Jobs = dict[str, Callable[[], Any]]

rng = np.random.default_rng(1)


def normal(*shape: int) -> Any:
    return rng.standard_normal(shape, np.float32)


def numpy_jobs() -> Jobs:
    square, tall, stack = normal(1200, 1200).astype(float), normal(100_000, 3), normal(20_000, 8, 8)
    symmetric, long = square[:700] @ square[:700].T, square.ravel()[:200_000]

    def power_iteration() -> Any:
        """gemv alternates with ddot, which the BLAS runs on its own threads."""
        vector = square[0]
        for _ in range(300):
            vector = symmetric @ vector[:700] / (long @ long)
            vector /= np.abs(vector).max()
        return vector

    return {
        "square products": lambda: square @ square.T.copy() @ square,
        "stacked products": lambda: [stack @ stack[::-1] for _ in range(30)][0],
        "points times 3x3": lambda: [(tall @ tall[:3] @ tall[0])[0] for _ in range(300)],
        "gemv with ddot": power_iteration,
        "qr": lambda: np.linalg.qr(square)[1],
        "eigh": lambda: np.linalg.eigh(symmetric)[0],
    }


def sklearn_jobs() -> Jobs:
    from sklearn import cluster, decomposition, linear_model, neural_network

    x = normal(20_000, 100)
    labels = x[:, :10].argmax(axis=1)
    means = cluster.KMeans(64, init=x[:64], n_init=1, max_iter=20)
    network = neural_network.MLPClassifier((256, 128), max_iter=1, random_state=1)
    factors = decomposition.NMF(16, init="random", solver="mu", max_iter=30, random_state=1)
    return {
        "k-means": lambda: means.fit(x).inertia_,
        "logistic": lambda: linear_model.LogisticRegression(max_iter=15).fit(x, labels).coef_,
        "perceptron": lambda: network.fit(x, labels).loss_,
        "nmf": lambda: factors.fit(np.abs(x)).reconstruction_err_,
    }


def faiss_jobs() -> Jobs:
    import faiss

    index, x = faiss.IndexFlatL2(128), normal(50_000, 128)
    index.add(x)
    return {
        "exact search": lambda: index.search(x[:1000] + 0.5, 10)[0],
        "k-means": lambda: faiss.Kmeans(128, 256, niter=5, seed=1).train(x),
    }


def torch_jobs() -> Jobs:
    import torch

    torch.manual_seed(1)
    nn = torch.nn
    encoder = nn.TransformerEncoderLayer(512, 8, dropout=0.0, batch_first=True)
    layers = nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(6)))
    tokens, frames = torch.randn(8, 128, 512), torch.randn(8, 1024)

    def train() -> Any:
        encoder.zero_grad()
        encoder(tokens).relu().sum().backward()
        return encoder.linear1.weight.grad

    @torch.no_grad()  # type: ignore[misc]
    def infer(rows: int) -> Any:
        return [layers(frames[:rows]) for _ in range(40)][0]

    return {
        "transformer training": train,
        "inference, 1 row": lambda: infer(1),
        "inference, 8 rows": lambda: infer(8),
    }


def main() -> None:
    version = importlib.import_module(sys.argv[1]).__version__
    jobs: Jobs = globals()[f"{sys.argv[1]}_jobs"]()
    (blas,) = (each for each in threadpool_info() if each["user_api"] == "blas")
    kernels = f", {blas['architecture']} kernels" if "architecture" in blas else ""
    print(f"{version} on {blas['internal_api']} {blas['version']}{kernels}")
    print(*jobs, "", sep="\n", flush=True)
    for line in sys.stdin:
        print(np.abs(np.asarray(jobs[line.strip()]())).mean(), flush=True)


if __name__ == "__main__":
    main()
