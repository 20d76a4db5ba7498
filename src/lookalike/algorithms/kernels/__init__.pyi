from . import dot as dot
from . import topk as topk
