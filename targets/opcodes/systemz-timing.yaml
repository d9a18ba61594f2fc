# The cost of each SystemZ opcode on z15, ordered by unit. LLVM 22, SystemZScheduleZ15.td.
opcodes:
  - {match: [BRCT, BRCTG], timing: [after_1, fxa, last]}
  - {match: [ADJDYNALLOC, AFI, AFIMux, AGFI, AGHI, AGHIK, AGR, AGRK, AHI, AHIK, AHIMux, AHIMuxK, AIH, ALFI, ALGFI,
             ALGFR, ALGHSIK, ALGR, ALGRK, ALHSIK, ALR, ALRK, AR, ARK, COPY, COPY_TO_REGCLASS, ETND, EXTRACT_SUBREG, GOT,
             IIFMux, IIHF, IIHF64, IIHH, IIHH64, IIHL, IIHL64, IIHMux, IILF, IILF64, IILH, IILH64, IILL, IILL64, IILMux,
             INSERT_SUBREG, LA, LARL, LAY, LBR, LCGR, LCR, LGBR, LGFI, LGFR, LGHI, LGHR, LGR, LHI, LHIMux, LHR, LLCR,
             LLCRMux, LLGCR, LLGFR, LLGHR, LLGTR, LLHR, LLHRMux, LLIHF, LLIHH, LLIHL, LLILF, LLILH, LLILL, LNGR, LNR,
             LPGR, LPR, LR, LRVGR, LRVR, LTGFR, LTGR, LTR, NCGRK, NCRK, NGR, NGRK, NIFMux, NIHF, NIHF64, NIHH, NIHH64,
             NIHL, NIHL64, NIHMux, NILF, NILF64, NILH, NILH64, NILL, NILL64, NILMux, NNGRK, NNRK, NOGRK, NORK, NOTGR,
             NOTR, NR, NRK, NXGRK, NXRK, OCGRK, OCRK, OGR, OGRK, OIFMux, OIHF, OIHF64, OIHH, OIHH64, OIHL, OIHL64,
             OIHMux, OILF, OILF64, OILH, OILH64, OILL, OILL64, OILMux, OR, ORK, REG_SEQUENCE, RISBG, RISBG32, RISBGN,
             RISBHG, RISBHH, RISBHL, RISBLG, RISBLH, RISBLL, RISBMux, SGR, SGRK, SLA, SLFI, SLGFI, SLGFR, SLGR, SLGRK,
             SLL, SLLG, SLLK, SLR, SLRK, SR, SRA, SRAG, SRAK, SRK, SRL, SRLG, SRLK, XGR, XGRK, XIFMux, XIHF, XIHF64,
             XILF, XILF64, XR, XRK],
     timing: [after_1, fxa, normal]}
  - {match: [ALCGR, ALCR, SLBGR, SLBR], timing: [after_2, after_2, fxa, alone]}
  - {match: [AGFR, SGFR], timing: [after_2, after_2, fxa, normal]}
  - {match: [LOCFHR, LOCGHI, LOCGR, LOCHHI, LOCHI, LOCHIMux, LOCR, LOCRMux, SELFHR, SELGR, SELR, SELRMux],
     timing: [after_2, fxa, normal]}
  - {match: [POPCNT, POPCNTOpt], timing: [after_3, after_3, fxa, normal]}
  - {match: IPM, timing: [after_3, fxa, last]}
  - {match: [MGHI, MHI], timing: [after_4, fxa, normal]}
  - {match: [MSFI, MSGFI, MSGFR, MSR], timing: [after_5, fxa, normal]}
  - {match: MSRKC, timing: [after_6, after_6, fxa, normal]}
  - {match: MSGR, timing: [after_7, fxa, normal]}
  - {match: MSGRKC, timing: [after_8, after_8, fxa, normal]}
  - {match: BRCTH, timing: [after_1, fxa, fxb, alone]}
  - {match: CHHSI, timing: [after_6, fxa, fxb, lsu, cracked]}
  - {match: [CS, CSG, CSY], timing: [after_7, after_7, fxa, fxb, lsu, alone]}
  - {match: MSC, timing: [after_10, after_10, fxa, lsu, normal, late_read]}
  - {match: MSG, timing: [after_11, fxa, lsu, normal, late_read]}
  - {match: MSGC, timing: [after_12, after_12, fxa, lsu, normal, late_read]}
  - {match: EFPC, timing: [after_4, fxa, lsu, alone]}
  - {match: [A, AG, AL, ALG, ALGF, ALY, AY, "N", NG, NY, O, OG, OY, S, SG, SL, SLG, SLGF, SLY, SY, X, XG, XY],
     timing: [after_5, after_5, fxa, lsu, normal, late_read]}
  - {match: [LT, LTG, LTGF], timing: [after_5, after_5, fxa, lsu, normal]}
  - {match: [IC, IC32, IC32Y, ICY], timing: [after_5, fxa, lsu, normal, late_read]}
  - {match: [LB, LBH, LBMux, LGB, LGF, LGFRL, LGH, LGHRL, LH, LHH, LHMux, LHRL, LHY, LLCH, LLHH, LRV, LRVG, LRVH],
     timing: [after_5, fxa, lsu, normal]}
  - {match: [ALC, ALCG, SLB, SLBG], timing: [after_6, after_6, fxa, lsu, alone, late_read]}
  - {match: [AGF, AGH, AH, AHY, SGF, SGH, SH, SHY], timing: [after_6, after_6, fxa, lsu, normal, late_read]}
  - {match: [LOC, LOCFH, LOCG, LOCMux], timing: [after_6, fxa, lsu, normal, late_read]}
  - {match: [RLL, RLLG], timing: [after_6, fxa, lsu, normal]}
  - {match: [MGH, MH, MHY], timing: [after_8, fxa, lsu, normal, late_read]}
  - {match: [MS, MSGF, MSY], timing: [after_9, fxa, lsu, normal, late_read]}
  - {match: [LCGFR, LNGFR, LPGFR, RNSBG, ROSBG, RXSBG], timing: [after_2, after_2, fxa_2, cracked]}
  - {match: [DSGFR, DSGR], timing: [after_30, fxa_2, alone]}
  - {match: FLOGR, timing: [after_5, after_5, fxa_2, alone]}
  - {match: [MGRK, MLGR], timing: [after_8, fxa_2, alone]}
  - {match: [BASR, BRASL, CallBASR, CallBASR_STACKEXT, CallBASR_XPLINK64, CallBRASL, CallBRASL_XPLINK64, TLS_GDCALL,
             TLS_LDCALL],
     timing: [after_1, fxa_2, fxb, alone]}
  - {match: STCKF, timing: [after_15, fxa_2, fxb, lsu_3, alone_2]}
  - {match: CDSG, timing: [after_15, after_15, fxa_2, fxb_4, lsu_3, alone_3]}
  - {match: [MG, MLG], timing: [after_12, fxa_2, lsu, alone, late_read]}
  - {match: [DSG, DSGF], timing: [after_30, fxa_2, lsu, alone_2, late_read]}
  - {match: DLR, timing: [after_20, fxa_4, alone]}
  - {match: DLGR, timing: [after_30, fxa_4, alone]}
  - {match: [DL, DLG], timing: [after_30, fxa_4, lsu, alone_2, late_read]}
  - {match: [EXRL, PPA, TEND], timing: [after_1, fxb, alone]}
  - {match: [Return, Return_XPLINK, Serialize], timing: [after_1, fxb, last]}
  - {match: [B, BC, BCR, BR, CFI, CFIMux, CGFI, CGHI, CGIJ, CGIT, CGR, CGRJ, CGRT, CHI, CHIMux, CIH, CIJ, CIT, CLFI,
             CLFIMux, CLFIT, CLGFI, CLGFR, CLGIJ, CLGIT, CLGR, CLGRJ, CLGRT, CLIH, CLIJ, CLR, CLRJ, CLRT, CR, CRJ, CRT,
             CallBCR, CallBR, CondReturn, CondReturn_XPLINK, LCDFR, LCDFR_16, LCDFR_32, LDGR, LDR, LDR16, LDR32, LEFR,
             LEFR_16, LNDFR, LNDFR_16, LNDFR_32, LPDFR, LPDFR_16, LPDFR_32, LZDR, LZER, LZER_16, NOPR, TMHH, TMHH64,
             TMHL, TMHL64, TMHMux, TMLH, TMLH64, TMLL, TMLL64, TMLMux, VLR, VLR16, VLR32, VLR64, VLVGB, VLVGF, VLVGG,
             VLVGH],
     timing: [after_1, fxb, normal]}
  - {match: CGFR, timing: [after_2, fxb, normal]}
  - {match: [LFER, LFER_16, LGDR, VLGVB, VLGVF, VLGVG, VLGVH, VLVGP, VLVGP32], timing: [after_3, fxb, normal]}
  - {match: STFPC, timing: [after_1, fxb, lsu, alone]}
  - {match: [BI, CLGT, CLT, MVGHI, MVHHI, MVHI, MVI, MVIY, NTSTG, ST, ST128, STC, STCH, STCMux, STCY, STD, STDY, STE,
             STE16, STE16Y, STEY, STFH, STG, STGRL, STH, STHH, STHMux, STHRL, STHY, STMux, STOC, STOCFH, STOCG, STOCMux,
             STRL, STRV, STRVG, STRVH, STX, STY, VST, VST16, VST32, VST64, VSTAlign, VSTBRF, VSTBRG, VSTBRH, VSTBRQ,
             VSTEBRF, VSTEBRG, VSTEF, VSTEG, VSTERF, VSTERG, VSTERH, VSTL, VSTRL, VSTRLR],
     timing: [after_1, fxb, lsu, normal]}
  - {match: [C, CG, CHF, CL, CLG, CLGF, CLHF, CLMux, CLY, CMux, CY], timing: [after_5, fxb, lsu, normal, late_read]}
  - {match: [CGHSI, CGRL, CHSI, CLFHSI, CLGFRL, CLGHRL, CLGHSI, CLGRL, CLHHSI, CLHRL, CLI, CLIY, CLRL, CRL, LAT, LFHAT,
             LGAT, LLGFAT, LLGTAT, TM, TMY],
     timing: [after_5, fxb, lsu, normal]}
  - {match: [LAA, LAAG, LAN, LANG, LAO, LAOG, LAX, LAXG], timing: [after_6, after_6, fxb, lsu, normal]}
  - {match: [CGF, CGH, CH, CHY], timing: [after_6, fxb, lsu, normal, late_read]}
  - {match: [AGSI, ALGSI, ALSI, ASI, CGFRL, CGHRL, CHRL, NI, NIY, OI, OIY, XI, XIY],
     timing: [after_6, fxb, lsu, normal]}
  - {match: [VSTEB, VSTEBRH, VSTEH], timing: [after_1, fxb, lsu, vec, cracked]}
  - {match: [VGEF, VGEG], timing: [after_9, fxb, lsu, vec, cracked, late_read]}
  - {match: CLC, timing: [after_6, fxb, lsu_2, cracked]}
  - {match: [NC, OC, XC], timing: [after_7, fxb, lsu_2, cracked]}
  - {match: MVC, timing: [after_1, fxb, lsu_3, alone]}
  - {match: [CDFBR, CDGBR, CDLFBR, CDLGBR, CEFBR, CEGBR, CELFBR, CELGBR], timing: [after_7, fxb, vec, cracked]}
  - {match: CLFEBR, timing: [after_9, after_9, fxb, vec, alone]}
  - {match: [CFDBR, CFEBR, CGDBR, CGEBR, CLFDBR, CLGDBR, CLGEBR], timing: [after_9, after_9, fxb, vec, cracked]}
  - {match: [CFXBR, CGXBR, CLFXBR, CLGXBR], timing: [after_12, after_12, fxb, vec_2, cracked]}
  - {match: [CXFBR, CXGBR, CXLFBR, CXLGBR], timing: [after_11, fxb, vec_4, alone_2]}
  - {match: [CGIB, CGIBCall, CGIBReturn, CGRB, CGRBCall, CGRBReturn, CIB, CIBCall, CIBReturn, CLGIB, CLGIBCall,
             CLGIBReturn, CLGRB, CLGRBCall, CLGRBReturn, CLIB, CLIBCall, CLIBReturn, CLRB, CLRBCall, CLRBReturn, CRB,
             CRBCall, CRBReturn],
     timing: [after_1, fxb_2, alone]}
  - {match: LXR, timing: [after_2, fxb_2, alone]}
  - {match: LZXR, timing: [after_2, fxb_2, cracked]}
  - {match: STPQ, timing: [after_1, fxb_2, lsu, alone]}
  - {match: [VSCEF, VSCEG], timing: [after_1, fxb_2, lsu, cracked]}
  - {match: STMG, timing: [after_1, fxb_3, lsu_2, alone]}
  - {match: [VSTM, VSTMAlign], timing: [after_1, fxb_3, lsu_2, alone_2]}
  - {match: [TBEGIN, TBEGINC], timing: [after_9, fxb_5, lsu_2, alone_2]}
  - {match: [PFD, PFDRL], timing: [after_1, lsu, normal]}
  - {match: SFPC, timing: [after_3, lsu, alone]}
  - {match: [CPYA, EAR, SAR], timing: [after_3, lsu, normal]}
  - {match: LCBB, timing: [after_4, after_4, lsu, normal]}
  - {match: [L, L128, LD, LDE32, LDY, LFH, LG, LGRL, LLC, LLCMux, LLGC, LLGF, LLGFRL, LLGH, LLGHRL, LLGT, LLH, LLHMux,
             LLHRL, LLZRGF, LMux, LRL, LX, LY, LZRF, LZRG, VL, VL16, VL32, VL64, VLAlign, VLBB, VLBRF, VLBRG, VLBRH,
             VLBRQ, VLBRREPF, VLBRREPG, VLBRREPH, VLERF, VLERG, VLERH, VLL, VLLEBRZE, VLLEBRZF, VLLEBRZG, VLLEBRZH,
             VLLEZB, VLLEZF, VLLEZG, VLLEZH, VLLEZLF, VLREPB, VLREPF, VLREPG, VLREPH, VLRL, VLRLR],
     timing: [after_4, lsu, normal]}
  - {match: [DDB, DEB], timing: [after_30, lsu, vecfpd_30, normal, late_read]}
  - {match: [SQDB, SQEB], timing: [after_30, lsu, vecfpd_30, normal]}
  - {match: [ADB, AEB, SDB, SEB], timing: [after_10, after_10, lsu, vec, normal, late_read]}
  - {match: [MDB, MDEB, MEEB], timing: [after_10, lsu, vec, normal, late_read]}
  - {match: LDEB, timing: [after_10, lsu, vec, normal]}
  - {match: [TCDB, TCEB], timing: [after_5, lsu, vec, normal]}
  - {match: [VLEB, VLEBRF, VLEBRG, VLEBRH, VLEF, VLEG, VLEH], timing: [after_6, lsu, vec, normal, late_read]}
  - {match: [LE, LE16, LE16Y, LEY], timing: [after_6, lsu, vec, normal]}
  - {match: [CDB, CEB, KDB, KEB], timing: [after_7, lsu, vec, normal, late_read]}
  - {match: [MADB, MAEB, MSDB, MSEB], timing: [after_10, lsu, vec_2, alone, late_read, late_read]}
  - {match: TCXB, timing: [after_10, lsu, vec_4, alone]}
  - {match: MXDB, timing: [after_11, lsu, vec_4, alone, late_read]}
  - {match: [LXDB, LXEB], timing: [after_11, lsu, vec_4, alone]}
  - {match: LFPC, timing: [after_7, lsu_2, alone]}
  - {match: LPQ, timing: [after_8, lsu_2, alone]}
  - {match: LMG, timing: [after_10, after_10, lsu_5, alone]}
  - {match: [VLM, VLMAlign], timing: [after_8, after_8, lsu_5, alone]}
  - {match: [CLST, MVST, SRST], timing: [after_30, after_30, after_30, mcd, alone]}
  - {match: TABORT, timing: [after_30, mcd, alone]}
  - {match: [BRC, BRCL, CallBRCL, CallJG, CondTrap, J, JG, Trap], timing: [after_1, vbu, normal]}
  - {match: [DXBR, SQXBR], timing: [after_30, vecfpd_30, alone]}
  - {match: [DDBR, DEBR, SQDBR, SQEBR, VFDDB, VFDSB, VFSQDB, VFSQSB, WFDDB, WFDSB, WFDXB, WFSQDB, WFSQSB, WFSQXB],
     timing: [after_30, vecfpd_30, normal]}
  - {match: [CPSDRdd, CPSDRdh, CPSDRds, CPSDRhd, CPSDRhh, CPSDRhs, CPSDRsd, CPSDRsh, CPSDRss, LER, LER16, VAB, VACCB,
             VACCCQ, VACCF, VACCG, VACCH, VACCQ, VACQ, VAF, VAG, VAH, VAQ, VAVGB, VAVGF, VAVGG, VAVGH, VAVGLB, VAVGLF,
             VAVGLG, VAVGLH, VBPERM, VCEQB, VCEQF, VCEQG, VCEQH, VCFN, VCHB, VCHF, VCHG, VCHH, VCHLB, VCHLF, VCHLG,
             VCHLH, VCLFNH, VCLFNL, VCLZB, VCLZF, VCLZG, VCLZH, VCNF, VCRNF, VCTZB, VCTZF, VCTZG, VCTZH, VERIMB, VERIMF,
             VERIMG, VERIMH, VERLLB, VERLLF, VERLLG, VERLLH, VERLLVB, VERLLVF, VERLLVG, VERLLVH, VESLB, VESLF, VESLG,
             VESLH, VESLVB, VESLVF, VESLVG, VESLVH, VESRAB, VESRAF, VESRAG, VESRAH, VESRAVB, VESRAVF, VESRAVG, VESRAVH,
             VESRLB, VESRLF, VESRLG, VESRLH, VESRLVB, VESRLVF, VESRLVG, VESRLVH, VFCEDB, VFCESB, VFCHDB, VFCHEDB,
             VFCHESB, VFCHSB, VFKEDB, VFKESB, VFKHDB, VFKHEDB, VFKHESB, VFKHSB, VFLCDB, VFLCSB, VFLNDB, VFLNSB, VFLPDB,
             VFLPSB, VFMAXDB, VFMAXSB, VFMINDB, VFMINSB, VGBM, VGMB, VGMF, VGMG, VGMH, VLCB, VLCF, VLCG, VLCH, VLEIB,
             VLEIF, VLEIG, VLEIH, VLPB, VLPF, VLPG, VLPH, VMNB, VMNF, VMNG, VMNH, VMNLB, VMNLF, VMNLG, VMNLH, VMRHB,
             VMRHF, VMRHG, VMRHH, VMRLB, VMRLF, VMRLG, VMRLH, VMXB, VMXF, VMXG, VMXH, VMXLB, VMXLF, VMXLG, VMXLH, VN,
             VNC, VNN, VNO, VNX, VO, VOC, VPDI, VPERM, VPKF, VPKG, VPKH, VPKLSF, VPKLSG, VPKLSH, VPKSF, VPKSG, VPKSH,
             VPOPCT, VPOPCTB, VPOPCTF, VPOPCTG, VPOPCTH, VREPB, VREPF, VREPG, VREPH, VREPIB, VREPIF, VREPIG, VREPIH,
             VSB, VSBCBIQ, VSBIQ, VSCBIB, VSCBIF, VSCBIG, VSCBIH, VSCBIQ, VSEGB, VSEGF, VSEGH, VSEL, VSF, VSG, VSH, VSL,
             VSLB, VSLD, VSLDB, VSQ, VSRA, VSRAB, VSRD, VSRL, VSRLB, VUPHB, VUPHF, VUPHH, VUPLB, VUPLF, VUPLHB, VUPLHF,
             VUPLHH, VUPLHW, VUPLLB, VUPLLF, VUPLLH, VX, VZERO, WFLCDB, WFLCSB, WFLCXB, WFLNDB, WFLNSB, WFLNXB, WFLPDB,
             WFLPSB, WFLPXB, WFMAXDB, WFMAXSB, WFMAXXB, WFMINDB, WFMINSB, WFMINXB],
     timing: [after_2, vec, normal]}
  - {match: [LCDBR, LCEBR, LNDBR, LNEBR, LPDBR, LPEBR, LTDBR, LTEBR, VCEQBS, VCEQFS, VCEQGS, VCEQHS, VCHBS, VCHFS,
             VCHGS, VCHHS, VCHLBS, VCHLFS, VCHLGS, VCHLHS, VFCEDBS, VFCESBS, VFCHDBS, VFCHEDBS, VFCHESBS, VFCHSBS,
             VFTCIDB, VFTCISB, VPKLSFS, VPKLSGS, VPKLSHS, VPKSFS, VPKSGS, VPKSHS],
     timing: [after_3, after_3, vec, normal]}
  - {match: [CDBR, CEBR, KDBR, KEBR, VECG, VECLG, VFAEB, VFAEF, VFAEH, VFAEZB, VFAEZF, VFAEZH, VFEEB, VFEEF, VFEEH,
             VFEEZB, VFEEZF, VFEEZH, VFENEB, VFENEF, VFENEH, VFENEZB, VFENEZF, VFENEZH, VISTRB, VISTRF, VISTRH, VSTRCB,
             VSTRCF, VSTRCH, VSTRCZB, VSTRCZF, VSTRCZH, WFCDB, WFCSB, WFCXB, WFKDB, WFKSB, WFKXB],
     timing: [after_3, vec, normal]}
  - {match: [VFAEBS, VFAEFS, VFAEHS, VFAEZBS, VFAEZFS, VFAEZHS, VFEEBS, VFEEFS, VFEEHS, VFEEZBS, VFEEZFS, VFEEZHS,
             VFENEBS, VFENEFS, VFENEHS, VFENEZBS, VFENEZFS, VFENEZHS, VISTRBS, VISTRFS, VISTRHS, VSTRCBS, VSTRCFS,
             VSTRCHS, VSTRCZBS, VSTRCZFS, VSTRCZHS, VSTRSB, VSTRSF, VSTRSH, VSTRSZB, VSTRSZF, VSTRSZH],
     timing: [after_4, after_4, vec, normal]}
  - {match: [VCKSM, VGFMAB, VGFMAF, VGFMAG, VGFMAH, VGFMB, VGFMF, VGFMG, VGFMH, VMAEB, VMAEF, VMAEH, VMAHB, VMAHF,
             VMAHH, VMALB, VMALEB, VMALEF, VMALEH, VMALF, VMALHB, VMALHF, VMALHH, VMALHW, VMALOB, VMALOF, VMALOH, VMAOB,
             VMAOF, VMAOH, VMEB, VMEF, VMEH, VMHB, VMHF, VMHH, VMLB, VMLEB, VMLEF, VMLEH, VMLF, VMLHB, VMLHF, VMLHH,
             VMLHW, VMLOB, VMLOF, VMLOH, VMOB, VMOF, VMOH, VSUMB, VSUMGF, VSUMGH, VSUMH, VSUMQF, VSUMQG, VTM],
     timing: [after_4, vec, normal]}
  - {match: [ADBR, AEBR, SDBR, SEBR], timing: [after_6, after_6, vec, normal]}
  - {match: [MAEBR, MSEBR], timing: [after_6, vec, alone]}
  - {match: [FIDBR, FIDBRA, FIEBR, FIEBRA, LDEBR, LEDBR, LEDBRA, MADBR, MDBR, MDEBR, MEEBR, MSDBR, VCDGB, VCDLGB, VCEFB,
             VCELFB, VCFEB, VCGDB, VCLFEB, VCLGDB, VFADB, VFASB, VFIDB, VFISB, VFMADB, VFMASB, VFMDB, VFMSB, VFMSDB,
             VFMSSB, VFNMADB, VFNMASB, VFNMSDB, VFNMSSB, VFSDB, VFSSB, VLDEB, VLEDB, VMSLG, WFADB, WFASB, WFIDB, WFISB,
             WFLLD, WFMADB, WFMASB, WFMDB, WFMSB, WFMSDB, WFMSSB, WFNMADB, WFNMASB, WFNMSDB, WFNMSSB, WFSDB, WFSSB,
             WLDEB, WLEDB],
     timing: [after_6, vec, normal]}
  - {match: [WFAXB, WFIXB, WFLRX, WFSXB], timing: [after_10, vec_2, normal]}
  - {match: WFMXB, timing: [after_20, vec_2, normal]}
  - {match: [WFMAXB, WFMSXB, WFNMAXB, WFNMSXB], timing: [after_30, vec_2, normal]}
  - {match: [CXBR, KXBR], timing: [after_9, vec_2, alone]}
  - {match: [LDXBR, LEXBR], timing: [after_9, vec_2, normal]}
  - {match: [AXBR, LCXBR, LNXBR, LPXBR, LTXBR, SXBR], timing: [after_10, after_10, vec_4, alone]}
  - {match: [FIXBR, FIXBRA], timing: [after_10, vec_4, alone]}
  - {match: MXBR, timing: [after_15, vec_4, alone]}
  - {match: [LXDBR, LXEBR, MXDBR], timing: [after_7, vec_4, alone]}
