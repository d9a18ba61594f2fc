version: 1
name: gfx1102
description: AMD RDNA 3 with fewer registers, wave32 (Radeon RX 7600)
extends: [gfx1100, families/small-register-file]
