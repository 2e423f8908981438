version: 1
contiguity-checks: [need_packed]
