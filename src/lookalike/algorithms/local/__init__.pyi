from . import geometry as geometry
from . import inverted as inverted
from . import minhash as minhash
from . import neighbours as neighbours
from . import sift as sift
from . import vocabulary as vocabulary
