version: 1
name: gfx1103
description: AMD RDNA 3 with fewer registers, wave32 (Radeon 780M)
extends: gfx1102
