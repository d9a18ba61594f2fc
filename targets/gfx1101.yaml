version: 1
name: gfx1101
description: AMD RDNA 3, wave32 (Radeon RX 7700 and 7800)
extends: gfx1100
