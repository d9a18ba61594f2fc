version: 1
name: z15
description: IBM z15
extends: [families/systemz, scheduling/systemz, allocation/systemz, hardware/z15, hazards/z15, lowering/z15]
