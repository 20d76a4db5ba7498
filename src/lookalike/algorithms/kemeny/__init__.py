"""Kemeny-Young: the order of items that contradicts the least weight of votes.

W[a, b] is the weight of the judgements that strictly prefer a to b. An order costs the sum of W[b, a] over
the pairs with a before b. Start reading at `solver`.
"""
