"""Real HTTP servers behind a real HAProxy, under Seawall and under the real HPA, beside what the simulator predicts."""
