from . import diffusion as diffusion
from . import ink as ink
from . import strokes as strokes
