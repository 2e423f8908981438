a = 1  # tensormod: ignore[no-such-rule] <- none: names no rule
b = 2  # noqa: E501
c = "# tensormod: ignore[no-such-rule]"
