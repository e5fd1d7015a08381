"""Slow, plain computations that share no code with the product."""

import clarabel
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def kernel(name, first, second, sigma=None, degree=2):
    if name == "rbf":
        return np.exp(-cdist(first, second, "sqeuclidean") / (2 * sigma**2))
    return first @ second.T if name == "linear" else (1 + first @ second.T / first.shape[1]) ** degree


def _solve(quadratic, linear, constraints, sides, cones):
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    matrices = sparse.triu(sparse.coo_array(quadratic), format="csc"), sparse.csc_matrix(constraints)
    return np.array(
        clarabel.DefaultSolver(matrices[0], linear, matrices[1], sides, cones, settings).solve().x
    )


def sphere(gram, bound):
    """SVDD's α and objective by an interior-point method."""
    n = len(gram)
    constraints = np.vstack([np.ones(n), -np.eye(n), np.eye(n)])
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(2 * n)]
    alpha = _solve(2 * gram, -np.diag(gram), constraints, np.r_[1, np.zeros(n), np.full(n, bound)], cones)
    return alpha, alpha @ np.diag(gram) - alpha @ gram @ alpha


def relaxed_optimum(x, budget, bound):
    """The maximum over α of the sum of the `budget` smallest weighted variances, as one conic solve.

    Maximize budget·t − Σs with s ≥ 0 and a_j² ≤ z_j, where a = xᵀα and z = (x²)ᵀα − t + s.
    """
    n, m = x.shape
    one = np.ones((m, 1))
    eye = sparse.eye(m)
    z = sparse.hstack([(x**2).T, -one, eye])
    a = sparse.hstack([x.T, sparse.csr_matrix((m, m + 1))])
    rotated = sparse.vstack([-z, -z, -2 * a]).tocsr()[np.arange(3 * m).reshape(3, m).T.ravel()]
    pick = sparse.eye(n + 1 + m).tocsr()
    constraints = sparse.vstack(
        [np.r_[np.ones(n), np.zeros(m + 1)][None], -pick[:n], pick[:n], -pick[n + 1 :], rotated]
    )
    sides = np.r_[1, np.zeros(n), np.full(n, bound), np.zeros(m), np.tile([1, -1, 0], m)]
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(2 * n + m), *[clarabel.SecondOrderConeT(3)] * m]
    cost = np.r_[np.zeros(n), -budget, np.ones(m)]
    return -cost @ _solve(sparse.csc_matrix((n + 1 + m, n + 1 + m)), cost, constraints, sides, cones)


def mahalanobis(pixels, background):
    deviation = pixels - background.mean(axis=0)
    return np.einsum("...i,ij,...j->...", deviation, np.linalg.inv(np.cov(background.T)), deviation)
