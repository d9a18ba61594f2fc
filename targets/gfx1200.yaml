version: 1
name: gfx1200
description: AMD RDNA 4, wave32 (Radeon RX 9060)
extends: gfx1201
