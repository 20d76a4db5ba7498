import numpy as np


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()
