"""The compiled half of `shakey`, which has no public interface.

It is a package of its own so that the `shakey` command starts without importing anything else.
"""
