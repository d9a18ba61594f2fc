extends: [lowering/nvptx]
