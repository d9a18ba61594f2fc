version: 1
name: z16
description: IBM z16
extends: [families/systemz, scheduling/systemz, allocation/systemz, hardware/z16, hazards/z16, lowering/z16]
