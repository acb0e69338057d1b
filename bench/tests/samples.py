"""Made-up samples."""

from runner.results import Sample


def timed(*times: int, n: int = 1, checksum: int = 7, size: float | None = None) -> list[Sample]:
    return [Sample(n=n, ns=time, checksum=checksum, peak_kib=2048, bytes=size) for time in times]
