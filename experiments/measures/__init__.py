"""Measurements that go beyond one run's record. Each gives lines for a table."""
