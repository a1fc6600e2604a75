description: Three days of quiet nights, steep mornings and busy evenings, with 8% of noise.
duration: 3d
workloads:
- policy: checkout
  signal: http
  load:
  - {at: 0s, value: 1680.0}
  - {at: 1s, value: 1232.0, over: 59m}
  - {at: 1h, value: 952.0, over: 59m}
  - {at: 2h, value: 840.0, over: 59m}
  - {at: 3h, value: 840.0, over: 59m}
  - {at: 4h, value: 1008.0, over: 59m}
  - {at: 5h, value: 1568.0, over: 59m}
  - {at: 6h, value: 2688.0, over: 59m}
  - {at: 7h, value: 3920.0, over: 59m}
  - {at: 8h, value: 4592.0, over: 59m}
  - {at: 9h, value: 4704.0, over: 59m}
  - {at: 10h, value: 4816.0, over: 59m}
  - {at: 11h, value: 5152.0, over: 59m}
  - {at: 12h, value: 4928.0, over: 59m}
  - {at: 13h, value: 4592.0, over: 59m}
  - {at: 14h, value: 4480.0, over: 59m}
  - {at: 15h, value: 4592.0, over: 59m}
  - {at: 16h, value: 4816.0, over: 59m}
  - {at: 17h, value: 5264.0, over: 59m}
  - {at: 18h, value: 5600.0, over: 59m}
  - {at: 19h, value: 5376.0, over: 59m}
  - {at: 20h, value: 4592.0, over: 59m}
  - {at: 21h, value: 3472.0, over: 59m}
  - {at: 22h, value: 2464.0, over: 59m}
  - {at: 23h, value: 1680.0, over: 59m}
  repeatEvery: 1d
  noise: 8%
