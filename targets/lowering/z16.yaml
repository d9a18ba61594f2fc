lowering: {}
