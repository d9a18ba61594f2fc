# AMDGPU's LDS, vector memory and export instructions.
opcodes:
  - {match: ["DS_{DIRECT,PARAM}_LOAD", "LDS_{DIRECT,PARAM}_LOAD"], class: ds_read, traits: load, timing: lds}
  - match: DS_*
    except: DS_{DIRECT,PARAM}_LOAD
    traits: ds
    timing: lds
    cases:
      - match: [DS_READ*, DS_LOAD_TR*]
        class: ds_read
        traits: load
        roles: [result, address, offset]
        cases:
          - {match: DS_READ2*, roles: [result, address, offset0, offset1]}
          - {match: DS_READ_ADDTID*, roles: [result, offset]}
      - match: DS_WRITE*
        except: "*_SRC2_*"
        class: ds_write
        traits: store
        roles: [address, data, offset]
        cases:
          - {match: DS_WRITE2*, roles: [address, data, data1, offset0, offset1]}
          - {match: DS_WRITE_ADDTID*, roles: [data, offset]}
      # These pass data between lanes, and touch no memory.
      - {match: "DS_{,B}PERMUTE_*", class: ds_read, roles: [result, address, data, offset]}
      - {match: DS_SWIZZLE_*, class: ds_read, roles: [result, address, offset]}
      - {match: DS_NOP, class: other, traits: side_effects}
      - {match: DS_GWS_INIT, without: load}
      - {match: DS_BVH_*, timing: [lds, lds]}
      - {match: [DS_GWS_*, DS_BVH_*, DS_*_GS_REG_RTN], class: ds_write, traits: [load, store, side_effects]}
      - {match: [DS_APPEND, DS_CONSUME], class: ds_write, traits: [load, store], roles: [result, offset]}
      - {match: DS_ORDERED_COUNT, class: ds_write, traits: [load, store], roles: [result, address, offset]}
      - {match: "*_SRC2_*", class: ds_write, traits: [load, store], roles: [address, offset]}
      - {match: DS_WRXCHG2*, class: ds_write, traits: [load, store], roles: [result, address, data, data1, offset0, offset1]}
      - match: DS_{ADD,SUB,RSUB,INC,DEC,MIN,MAX,AND,OR,XOR,MSKOR,CMPST,CMPSTORE,WRAP,WRXCHG,CONDXCHG32,COND_SUB,PK_ADD}_*
        except: ["*_SRC2_*", "*_GS_REG_*"]
        class: ds_write
        traits: [load, store, atomic]
        roles: [address, data, offset]
        cases:
          - {match: "DS_{MSKOR,CMPST,CMPSTORE,WRAP}_RTN_*", roles: [result, address, data, data1, offset]}
          - {match: "DS_{MSKOR,CMPST,CMPSTORE}_*", roles: [address, data, data1, offset]}
          - {match: "*_RTN_*", roles: [result, address, data, offset]}

  - match: [BUFFER_*, TBUFFER_*, GLOBAL_*, FLAT_*, SCRATCH_*, IMAGE_*]
    timing: vmem
    cases:
      # What each does. LLVM counts a load into LDS as a VALU too.
      - {match: ["*_LOAD*_LDS_*", BUFFER_STORE_LDS_*], class: vmem_read, traits: [load, store, lds_dma, valu]}
      - {match: "{GLOBAL,SCRATCH}_LOAD_LDS_*", timing: [vmem, lds]}
      - {match: "*_LOAD*", class: vmem_read, traits: load}
      - {match: "*_STORE*", class: vmem_write, traits: store}
      - {match: "*_ATOMIC_*", class: vmem_write, traits: [load, store, atomic]}
      - {match: "{BUFFER,IMAGE}_ATOMIC_*", traits: side_effects}
      - {match: ["BUFFER_{INV,WB,GL}*", "GLOBAL_{INV,WB}*"], class: other, traits: side_effects}
      # Encodings, and where their operands are.
      - match: [BUFFER_*_*_*, TBUFFER_*]
        cases:
          - match: ["*_OFFSET*", BUFFER_STORE_LDS_*]
            cases:
              - {match: "*_LDS_*", roles: [resource, scalar_offset, offset]}
              - {match: "*_LOAD_*", roles: [result, resource, scalar_offset, offset]}
              - {match: "*_RTN", roles: [result, data, resource, scalar_offset, offset]}
              - {match: "*", roles: [data, resource, scalar_offset, offset]}
          - {match: "*_LDS_*", roles: [address, resource, scalar_offset, offset]}
          - {match: "*_LOAD_*", roles: [result, address, resource, scalar_offset, offset]}
          - {match: "*_RTN", roles: [result, data, address, resource, scalar_offset, offset]}
          - {match: "*", roles: [data, address, resource, scalar_offset, offset]}
      - {match: [BUFFER_*, TBUFFER_*], traits: buffer}
      - {match: GLOBAL_*, traits: global}
      - match: [GLOBAL_*, FLAT_*]
        traits: flat
        cases:
          - {match: "*_LOAD_*_ADDTID", roles: [result, offset]}
          - {match: "*_LOAD_*_ADDTID_SADDR", roles: [result, scalar_address, offset]}
          - {match: "*_ADDTID", roles: [data, offset]}
          - {match: "*_ADDTID_SADDR", roles: [data, scalar_address, offset]}
          - match: "*_SADDR*"
            cases:
              - {match: "*_LDS_*", roles: [scalar_address, address, offset]}
              - {match: "*_LOAD_*", roles: [result, scalar_address, address, offset]}
              - {match: "*_RTN*", roles: [result, address, data, scalar_address, offset]}
              - {match: "*", roles: [address, data, scalar_address, offset]}
          - {match: "*_LDS_*", roles: [address, offset]}
          - {match: "*_LOAD_*", roles: [result, address, offset]}
          - {match: "*_RTN*", roles: [result, address, data, offset]}
          - {match: "*_{STORE,ATOMIC}_*", roles: [address, data, offset]}
      - match: SCRATCH_*
        traits: [flat, scratch]
        cases:
          - match: "*_LDS_*"
            roles: [address, offset]
            cases:
              - {match: "*_SVS", roles: [address, scalar_address, offset]}
              - {match: "*_SADDR", roles: [scalar_address, offset]}
              - {match: "*_ST", roles: [offset]}
          - match: "*_LOAD_*"
            roles: [result, address, offset]
            cases:
              - {match: "*_SVS*", roles: [result, address, scalar_address, offset]}
              - {match: "*_SADDR*", roles: [result, scalar_address, offset]}
              - {match: "*_ST{,_t16}", roles: [result, offset]}
          - {match: "*_SVS*", roles: [data, address, scalar_address, offset]}
          - {match: "*_SADDR*", roles: [data, scalar_address, offset]}
          - {match: "*_ST{,_t16}", roles: [data, offset]}
          - {match: "*", roles: [data, address, offset]}
      - match: IMAGE_*
        traits: image
        cases:
          - {match: "*_nortn*", traits: store}
          - {match: "IMAGE_BVH{8,_DUAL}_*", timing: [vmem, vmem, vmem]}
          - {match: "IMAGE_{SAMPLE,GATHER,BVH}*", class: vmem_read, traits: load}
          - {match: IMAGE_GET_*, class: vmem_read}

  - {match: [EXP_DONE, EXP_ROW_DONE], traits: load}
  - {match: [EXP, EXP_ROW, EXP_DONE, EXP_ROW_DONE], class: other, traits: [export, store], timing: export}
