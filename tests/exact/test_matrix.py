"""Integer matrices against Python's own integers."""

from random import Random

from maxagree.exact.matrix import Matrix


def test_a_dot_product_is_exact_at_every_size_of_rows_and_vector():
    rng = Random(0)

    def numbers(count, bits):
        ends = (0, 2**bits - 1, 1 - 2**bits, 2**bits)
        return [rng.choice((*ends, rng.randint(-(2**bits), 2**bits))) for _ in range(count)]

    for _ in range(400):
        columns, bits = rng.choice([1, 3, 8, 40]), rng.choice([0, 1, 20, 40, 55, 57, 61, 62, 80])
        rows = [numbers(columns, bits) for _ in range(4)] + [[2**bits] * columns]
        vector = numbers(columns, rng.choice([0, 1, 10, 41, 62, 64, 200]))
        vector = rng.choice([vector, list(map(abs, vector))])
        products = [sum(a * b for a, b in zip(row, vector, strict=True)) for row in rows]
        assert Matrix.of(rows).dot(vector).tolist() == products
