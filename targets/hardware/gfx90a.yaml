extends: [hardware/cdna]
