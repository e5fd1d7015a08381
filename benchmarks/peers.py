"""Each job beside the fastest peer, as a ratio within one run: `make benchmark`.

Both sides fit and score. A figure is the best of three runs, or one run if that takes over 10 s.
"""

import time
from functools import partial

import numpy as np
import spectral
from sklearn.decomposition import KernelPCA
from sklearn.svm import SVC, OneClassSVM

from hsiviewer import detect
from hsiviewer.algorithms.kernels import Rbf
from hsiviewer.algorithms.scaling import Scaling
from hsiviewer.algorithms.solvers.cutting_planes import select_features
from hsiviewer.algorithms.solvers.gram import KernelGram
from hsiviewer.algorithms.solvers.sphere import enclose
from hsiviewer.work import Work, serial_blas
from tests.oracles import relaxed_optimum
from tests.scenes import area, blend

BANDS = 200
SIGMA = 8000.0
GAMMA = 1 / (2 * SIGMA**2)


def rx():
    cube = blend(700, 700, BANDS, dtype="int16")
    return partial(detect, cube, "rx"), partial(spectral.rx, cube)


def auto():
    cube = blend(1000, 1000, BANDS, dtype="int16")
    return lambda: detect(cube).detections, partial(spectral.rx, cube)


def ace():
    cube = blend(700, 700, BANDS, dtype="int16")
    target = cube[7, 7].astype(float)
    return partial(detect, cube, "ace", spectra=target), partial(spectral.ace, cube, target)


def local_rx():
    cube = blend(48, 48, BANDS)
    ours = partial(detect, cube, "local-rx", inner=5, outer=21, components=BANDS)
    return ours, partial(spectral.rx, cube, window=(5, 21))


def _trained(name, rows, **parameters):
    cube = blend(400, 500, BANDS, dtype="int16")
    background = area(cube.shape, slice(rows))
    ours = partial(
        detect,
        cube,
        name,
        background=background,
        scaling="none",
        sigma=SIGMA,
        max_samples=500 * rows,
        **parameters,
    )
    return ours, cube[background].astype(float), np.array_split(cube.reshape(-1, BANDS), 20)


def kernel_rx():
    ours, training, blocks = _trained("kernel-rx", 2)
    kept = ours().diagnostics.eigenvalues_kept

    def peer():
        model = KernelPCA(kept, kernel="rbf", gamma=GAMMA).fit(training)
        return [model.transform(block.astype(float)) ** 2 @ (1 / model.eigenvalues_) for block in blocks]

    return ours, peer


def svdd():
    ours, training, blocks = _trained("svdd", 10)
    return ours, lambda: list(map(OneClassSVM(gamma=GAMMA, nu=0.05).fit(training).decision_function, blocks))


def svm():
    ours, training, blocks = _trained("svm", 2, C=10, target=area((400, 500), 2, slice(50)))
    spectra = np.vstack([training, blocks[0][1000:1050]])
    labels = np.arange(1050) >= 1000
    return ours, lambda: list(map(SVC(gamma=GAMMA, C=10).fit(spectra, labels).decision_function, blocks))


def svdd_fit():
    spectra = blend(100, 200, BANDS).reshape(-1, BANDS)
    spectra -= spectra.mean(axis=0)
    ours = serial_blas()(lambda: enclose(KernelGram(Rbf(SIGMA), spectra, Work()), 1e-3, Work()))
    return ours, partial(OneClassSVM(gamma=GAMMA, nu=0.05).fit, spectra)


def osklad_fit():
    spectra = blend(25, 40, BANDS).reshape(-1, BANDS)
    problem = Scaling.learn("whiten", spectra)(spectra), BANDS // 2, 0.02
    ours = partial(select_features, *problem, 2e-3, Work())
    peer = partial(relaxed_optimum, *problem)
    assert abs(ours().sphere.objective / peer() - 1) < 2e-3
    return ours, peer


RACES = [  # the job, its peer, and the least ratio that will do
    (rx, "RX, 700 × 700 pixels", "spectral.rx", 3.3),
    (auto, "auto, to the finished list, 1000 × 1000", "spectral.rx", 2),
    (ace, "ACE, 700 × 700", "spectral.ace", 7),
    (local_rx, "Exact local RX, 48 × 48", "spectral.rx with a window", 45),
    (kernel_rx, "Kernel RX, 400 × 500, N = 1,000", "KernelPCA", 4),
    (svdd, "SVDD, 400 × 500, N = 5,000", "OneClassSVM", 20),
    (svm, "SVM, 400 × 500, N = 1,050", "SVC", 2),
    (svdd_fit, "SVDD fit, N = 20,000", "OneClassSVM", 2),
    (osklad_fit, "Linear OSKLAD fit, N = 1,000", "one conic solve (Clarabel)", 5),
]


def seconds(job):
    times = []
    while len(times) < 3 and (not times or times[0] < 10):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    """Whether every job is as far ahead as it must be."""
    spectral.settings.show_progress = False
    short = False
    for jobs, title, peer, least in RACES:
        ours, theirs = map(seconds, jobs())
        short |= theirs / ours < least
        print(
            f"{title}: {theirs / ours:.1f}× {peer} ({ours:.2f} s against {theirs:.2f} s; needs {least}×)",
            flush=True,
        )
    return not short
