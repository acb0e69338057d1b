"""Tests of the runner. In bench/: python3 -m unittest"""
