version: 1
name: sm_80
description: NVIDIA Ampere (A100)
extends: [families/nvptx, scheduling/nvptx, allocation/nvptx, hardware/sm_80, hazards/sm_80, lowering/sm_80]
