version: 1
name: gfx1150
description: AMD RDNA 3.5 with fewer registers, wave32 (Radeon 890M)
extends: [gfx1151, families/small-register-file]
