version: 1
name: sm_90
description: NVIDIA Hopper (H100)
extends: [families/nvptx, scheduling/nvptx, allocation/nvptx, hardware/sm_90, hazards/sm_90, lowering/sm_90]

occupancy:
  shared_bytes: 233472
