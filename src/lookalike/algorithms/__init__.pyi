from . import topk as topk
