# AMDGPU's vector unit. Each CDNA generation gives the timings of its own matrix instructions.
opcodes:
  - match: [V_MFMA_*, V_SMFMAC_*]
    except: V_MFMA_LD_*
    class: matrix
    traits: [valu, mfma, xdl]
    roles: [result, source0, source1, source2]
    cases:
      - {match: V_MFMA_F64_*, traits: dgemm, without: xdl}
      - {match: V_MFMA_SCALE_*, traits: fp_exception}
      - {match: V_SMFMAC_*, roles: [result, source0, source1, other, other, other, source2]}
  - match: [V_WMMA_*, V_SWMMAC_*]
    class: matrix
    traits: [valu, wmma]
    timing: valu
    roles: [result, other, source0, other, source1, other, source2]
    cases:
      - {match: "*_threeaddr*", timing: [valu, valu]}
      - {match: "*_{FP8,BF8}_*", roles: [result, source0, source1, other, source2]}
      - {match: "V_WMMA_*_IU?_w??_*", roles: [result, other, source0, other, source1, source2]}

  - match: V_*
    except: ["V_{MFMA,SMFMAC}_[FIS]*", V_WMMA_*, V_SWMMAC_*]
    traits: valu
    timing: valu
    cases:
      # Timing. A second one is that of a carry or other scalar result.
      - {match: "V_{ADD_CO,SUB_CO,SUBREV_CO,ADDC,SUBB,SUBBREV}_U32_*", timing: [valu, salu]}
      - {match: "V_MAD_[IU]64_[IU]32_*", timing: [multiply, salu]}
      - {match: V_DIV_SCALE_F32_*, timing: [fma, salu]}
      - {match: V_DIV_SCALE_F64_*, timing: [double, salu]}
      - {match: V_PERMLANE*_SWAP_*, timing: [valu, valu]}
      - {match: V_MOV_B64_DPP_PSEUDO, timing: valu}
      - {match: V_SWAP*, timing: [valu_64, valu_64]}
      - {match: "V_{RCP,RSQ,SQRT}_F64_*", class: trans, traits: trans, timing: double_trans}
      - {match: "V_{EXP,LOG,RCP,RSQ,SQRT,SIN,COS,TANH}_*", class: trans, traits: trans, timing: trans}
      - {match: V_S_*, class: trans, traits: trans, timing: scalar_trans}
      - {match: "V_MUL_{LO,HI}_[IU]32_e64*", timing: multiply}
      - {match: [V_MQSAD_U32_*, V_QSAD_*], timing: quarter_rate}
      - {match: V_DIV_FMAS_F32_*, timing: fma}
      - {match: ["V_{DIV_FMAS,TRIG_PREOP}_F64_*", V_MUL_U64_*], timing: double}
      - {match: V_CVT_*F64_*, timing: double_convert}
      - {match: [V_CMP*_F64_nosdst_*, "V_CMP*_[IU]64_*", "V_{LSHL,LSHR,ASHR}*_[BI]64_*", V_MOV_B64_*], timing: valu_64}
      - {match: V_*_F64_*, timing: double_add}
      - match:
          - V_CVT_{F32_[IU]32,[IU]32_F32,F16_F32,F32_F16,F32_BF16,FLR_I32,RPI_I32,OFF_F32}_*
          - V_CVT_{,PK_}F{16,32}_{FP,BF}8_*
          - V_CVT_{PK,SR}_{FP,BF}8_F32_*
        timing: convert
      # Flags
      - {match: ["*_dpp*", "*_DPP_*"], traits: dpp}
      - {match: "*_sdwa", traits: sdwa}
      - {match: V_DOT*, except: V_DOT4_F32_*_dpp, traits: dot}
      - {match: V_PERM_B32_e64, traits: permute}
      - {match: "V_{ADDC_U32,SUBB_U32,SUBBREV_U32,CNDMASK_B32}_e64", traits: fuses_condition}
      - {match: ["V_MOV_B{32,64}_e{32,64}", V_MOV_B64_PSEUDO, V_ACCVGPR_WRITE_*], traits: move_immediate}
      - {match: [V_INDIRECT_*, V_MOV_B32_indirect_*, V_ILLEGAL], traits: side_effects}
      - {match: V_ILLEGAL, without: valu}
      - match: ["*_F{16,32,64}{,_*}", "*_BF16{,_*}"]
        except:
          - V_CMP*_e32
          - V_CMP{,X}_CLASS_*
          - V_CVT_{F32_[IU]32,F64_[IU]32,F32_UBYTE?,FLR,RPI,OFF,NORM,PKNORM_?16_F32,SCALEF32,PK_BF16_F32,PK_F16_F32}_*
          - V_CVT_*{FP,BF}8_*
          - V_{CUBE,DIV_SCALE,FMA_LEGACY,INTERP,MAC_F32,MADAK,MAD_F32,MAD_LEGACY,MAD_MIX,MAX3_F32,MED3_F32,MIN3_F32}*
          - V_{MAXIMUM,MINIMUM,PK_MAXIMUM_,PK_MINIMUM_}*
        traits: fp_exception
      # Not those that read another lane, write two results, or keep a part of their destination.
      - match: "*"
        except:
          - V_{CMP,DOT,INTERP,INDIRECT,MOVREL,PERMLANE,READ,WRITE,SWAP,SET_INACTIVE,FMAC,MAC,PK_FMAC,DIV_FMAS,DIV_SCALE}*
          - V_{ADDC,SUBB,ADD_CO,SUB_CO,SUBREV_CO,ADD_U64,SUB_U64,LSHL_ADD_U64,MAD_?64,MAD_?32_?16,MQSAD,QSAD,PRNG}*
          - V_{NOP,CLREXCP,PIPEFLUSH,ILLEGAL,SCREEN,MFMA_LD,MAXMIN,MINMAX,MAXIMUMMIN,MINIMUMMAX,PK_M??IMUM3,PACK}*
          - V_{CEIL,FLOOR,RNDNE,TRUNC,FRACT,FREXP_*,SIN,COS,EXP,LOG,RCP,RSQ,SQRT,DIV_FIXUP,FMA,MAD,M??3,M??IMUM3}_?16*
          - V_{ADD_I16,SUB_I16,ADD_NC,SUB_NC,AND_B16,OR_B16,XOR_B16,NOT_B16,MOV_B16,FMA_MIX_BF16,FMA_MIX_F16,???_MIX[HL]}*
          - V_CVT_{?16_,?32_[IU]16,NORM,PKACCUM,PKNORM_?16_F16,PK_?16_F32,PK_BF16,SR_,SCALEF32,*FP8,*BF8}*
          - V_CNDMASK_{B64_PSEUDO,*_e32,*_sdwa,*_dpp}
          - V_MOV_B{32_indirect,64_DPP}_*
        traits: rematerializable
      # Operands. Of the long encodings, only those that a rule elsewhere looks into.
      - {match: V_CMP*_e32, roles: [source0, source1]}
      - {match: [V_MOVRELD*, V_MOVRELSD*, V_NOP*, V_CLREXCP*, V_PIPEFLUSH*, V_PERMLANE*_SWAP_*], roles: []}
      - {match: "V_{ADDC,SUBB,SUBBREV}_U32_e64", roles: [result, result, source0, source1, source2]}
      - {match: ["V_DOT?_*", "V_DOT?C_*_e64"], roles: [result, other, source0, other, source1, other, source2]}
      - {match: V_CNDMASK_B32_e64, roles: [result, other, source0, other, source1, source2]}
      - {match: "V_PERMLANE{,X}16_B32_e64", roles: [result, other, source0, other, source1, other, source2]}
      - {match: "V_{READ,READFIRST,WRITE}LANE_B32", roles: [result, source0, source1]}
      - {match: ["*_e32", V_ACCVGPR_*], roles: [result, source0, source1, source2]}
      - {match: ["*_{e32,e64,dpp,dpp8,sdwa}", "*_PSEUDO", "*_[BFIU]{4,8,16,32,64}{,_*}", V_ILLEGAL], class: valu}
