extends: [hardware/z15]
