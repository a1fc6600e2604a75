- id: seawall-validate
  name: Validate Seawall policies
  description: Checks ScalingPolicy and Bulkhead resources. Other kinds of object are passed over.
  entry: seawall validate
  language: python
  types: [yaml]
  # Conflicts are found only between files that one process sees.
  require_serial: true
