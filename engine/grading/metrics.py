"""The usual measures of a prediction. What is undefined, as for a constant, counts as 0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# Of SSIM (Wang and others, 2004), for values between 0 and 1.
WINDOW, C1, C2 = 7, 0.01**2, 0.03**2


class Pairs(NamedTuple):
    """The truth and the prediction, as flat arrays of labels or of numbers."""

    truth: Any
    guess: Any
    positive: Any = None
    """The label that counts as a find. With none, each label's result counts the same."""
    background: Any = None
    """A label that is left out of that mean."""
    groups: Any = None
    """For a ranking: each item's query. `guess` is then higher for better, or NaN if unranked."""
    top: int = 0
    exponential: bool = False
    shape: tuple[int, ...] = ()
    """Of the array or picture that they were flattened from."""


class Metric(NamedTuple):
    title: str
    measure: Callable[[Pairs], float]
    is_of_labels: bool = False
    is_error: bool = False


def _by_label(share: Callable[[int, int, int], tuple[int, int]]) -> Callable[[Pairs], float]:
    """From the counts of one label: in both, in the prediction, and in the truth."""

    def measure(pairs: Pairs) -> float:
        labels = [pairs.positive]
        if pairs.positive is None:
            labels = [each for each in np.unique(pairs.truth).tolist() if each != pairs.background]
        results = []
        for label in labels:
            guessed, true = pairs.guess == label, pairs.truth == label
            part, whole = share(int((guessed & true).sum()), int(guessed.sum()), int(true.sum()))
            results.append(part / whole if whole else 0.0)
        return sum(results) / len(results) if results else 0.0

    return measure


def _ranks(values: Any) -> Any:
    """From 1, with ties sharing their mean."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]


def _auc(pairs: Pairs) -> float:
    is_find = pairs.truth == pairs.truth.max()
    finds, others = int(is_find.sum()), int((~is_find).sum())
    above = _ranks(pairs.guess)[is_find].sum() - finds * (finds + 1) / 2
    return above / (finds * others) if others else 0.0


def _correlation(truth: Any, guess: Any) -> float:
    return np.corrcoef(truth, guess)[0, 1] if np.ptp(truth) and np.ptp(guess) else 0.0


def _mape(pairs: Pairs) -> float:
    known = pairs.truth != 0
    return abs((pairs.guess - pairs.truth)[known] / pairs.truth[known]).mean()


def _r2(pairs: Pairs) -> float:
    return 1 - ((pairs.guess - pairs.truth) ** 2).mean() / (pairs.truth.var() or np.nan)


def _psnr(pairs: Pairs) -> float:
    """Against the truth's own range."""
    error = ((pairs.guess - pairs.truth) ** 2).mean()
    return 10 * np.log10(np.ptp(pairs.truth) ** 2 / error) if error else np.inf


def _ssim(pairs: Pairs) -> float:
    """Over windows of 7 by 7 with sample variances, against the truth's own range."""
    if (
        len(pairs.shape) != 2
        or min(pairs.shape) < WINDOW
        or pairs.truth.size != np.prod(pairs.shape)
    ):
        return 0.0
    a, b = (
        each.reshape(*pairs.shape, 1) / np.ptp(pairs.truth) for each in (pairs.guess, pairs.truth)
    )
    return ssim_map(a, b, WINDOW**2 / (WINDOW**2 - 1))[0].mean()


def ssim_map(a: Any, b: Any, correction: float = 1) -> tuple[Any, Any, Any]:
    """For each window and channel: SSIM, the sum of both variances, and the gap between means."""
    mean_a, mean_b = _window_means(a), _window_means(b)
    variances = correction * (_window_means(a * a + b * b) - mean_a**2 - mean_b**2)
    covariance = correction * (_window_means(a * b) - mean_a * mean_b)
    brightness = (2 * mean_a * mean_b + C1) / (mean_a**2 + mean_b**2 + C1)
    return brightness * (2 * covariance + C2) / (variances + C2), variances, abs(mean_a - mean_b)


def _window_means(values: Any) -> Any:
    sums = np.pad(values.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))
    near, far = slice(None, -WINDOW), slice(WINDOW, None)
    return (sums[far, far] - sums[near, far] - sums[far, near] + sums[near, near]) / WINDOW**2


def _ndcg(pairs: Pairs) -> float:
    def gain(grades: Any) -> float:
        grades = grades[: pairs.top or None]
        gains = 2**grades - 1 if pairs.exponential else grades
        return (gains / np.log2(np.arange(len(gains)) + 2)).sum()

    results = []
    by_group = np.argsort(pairs.groups, kind="stable")
    starts = np.unique(pairs.groups[by_group], return_index=True)[1]
    for rows in np.split(by_group, starts[1:]):
        grades, guess = pairs.truth[rows], pairs.guess[rows]
        ranked = ~np.isnan(guess)
        # Among ties the worst comes first, so that one score for all earns nothing by luck.
        order = np.lexsort((grades[ranked], -guess[ranked]))
        if best := gain(np.sort(grades)[::-1]):
            results.append(gain(grades[ranked][order]) / best)
    return sum(results) / len(results) if results else 0.0


_recall = _by_label(lambda both, guessed, true: (both, true))
_f1 = _by_label(lambda both, guessed, true: (2 * both, guessed + true))
METRICS = {
    "precision": Metric("Precision", _by_label(lambda both, guessed, true: (both, guessed)), True),
    "recall": Metric("Recall", _recall, True),
    "f1": Metric("F1", _f1, True),
    "accuracy": Metric("Accuracy", lambda p: (p.truth == p.guess).mean(), True),
    "balanced_accuracy": Metric(
        "Balanced accuracy", lambda p: _recall(p._replace(positive=None)), True
    ),
    "auc": Metric("ROC AUC", _auc),
    "rmse": Metric("RMSE", lambda p: np.sqrt(((p.guess - p.truth) ** 2).mean()), is_error=True),
    "mae": Metric("MAE", lambda p: abs(p.guess - p.truth).mean(), is_error=True),
    "mape": Metric("MAPE", _mape, is_error=True),
    "correlation": Metric("Pearson's correlation", lambda p: _correlation(p.truth, p.guess)),
    "rank_correlation": Metric(
        "Spearman's correlation", lambda p: _correlation(_ranks(p.truth), _ranks(p.guess))
    ),
    "r2": Metric("R²", _r2),
    "psnr": Metric("PSNR", _psnr),
    "ssim": Metric("SSIM", _ssim),
    "ndcg": Metric("nDCG", _ndcg),
    "dice": Metric("Dice", _f1, True),
    "iou": Metric(
        "IoU", _by_label(lambda both, guessed, true: (both, guessed + true - both)), True
    ),
}
