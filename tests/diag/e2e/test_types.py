"""Descriptors that come and go."""
from building import Built


class Types(Built):
    def test_dead_ones_count_towards_the_quarantines_32_mib(self):
        self.build("brief_types.c")
        self.assertLess(int(self.tool("./app")), 2 * 32)
