"""PromQL as text: checking it, quoting into it, and merging queries. No I/O, and nothing else of Seawall."""
