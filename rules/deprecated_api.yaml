# What `deprecated-api` finds. docs/own-rules.md describes the format.
version: 1
rules: []
