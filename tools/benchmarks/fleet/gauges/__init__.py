"""A fleet with one gauge for each workload and a 1 s scrape, under Seawall and under the real HPA."""
