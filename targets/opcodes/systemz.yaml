# The SystemZ opcodes that LLVM 22 can emit for z16, by class and by the flags in its tables.
# A vector multiply-add stands in for a matrix instruction, a division for a transcendental.
extends: [opcodes/generic, opcodes/systemz-timing]
opcodes:
  - {match: [EXRL_Pseudo, PROBED_STACKALLOC, XPLINK_STACKALLOC], class: salu, traits: side_effects, timing: []}
  - {match: EH_SjLj_Setup, class: branch, traits: [no_fallthrough, terminator]}
  - {match: "RISB[HL][HL]Opt", class: salu, timing: [after_1, fxa, normal]}
  - {match: [BASR, BRASL, CallBASR, CallBASR_STACKEXT, CallBASR_XPLINK64, CallBRASL, CallBRASL_XPLINK64, TLS_GDCALL,
             TLS_LDCALL],
     class: branch, traits: call}
  # The registers that a call itself reads. Any others are its arguments.
  - {match: [CallBASR*, CallBR], roles: [source0]}
  - {match: CallBCR, roles: [other, other, source0]}
  - {match: "C{,L}{,G}[IR]BCall", roles: [source0, source1, other, source2]}
  - {match: [CallBR, CallJG], class: branch, traits: [call, no_fallthrough, terminator]}
  - {match: [CGIBCall, CGRBCall, CIBCall, CLGIBCall, CLGRBCall, CLIBCall, CLRBCall, CRBCall, CallBCR, CallBRCL],
     class: branch, traits: [call, terminator]}
  - {match: BI, class: branch, traits: [load, no_fallthrough, terminator]}
  - {match: TABORT, class: branch, traits: [no_fallthrough, side_effects, store, terminator]}
  - {match: [B, BR, J, JG, Return, Return_XPLINK], class: branch, traits: [no_fallthrough, terminator]}
  - {match: [BC, BCR, BRC, BRCL, BRCT, BRCTG, BRCTH, CGIB, CGIBReturn, CGIJ, CGRB, CGRBReturn, CGRJ, CIB, CIBReturn,
             CIJ, CLGIB, CLGIBReturn, CLGIJ, CLGRB, CLGRBReturn, CLGRJ, CLIB, CLIBReturn, CLIJ, CLRB, CLRBReturn, CLRJ,
             CRB, CRBReturn, CRJ, CondReturn, CondReturn_XPLINK],
     class: branch, traits: terminator}
  - {match: [VFMADB, VFMASB, VFMSDB, VFMSSB, VFNMADB, VFNMASB, VFNMSDB, VFNMSSB],
     class: matrix, traits: [four_registers, fp_exception]}
  - {match: [ADJDYNALLOC, AFI, AFIMux, AGFI, AGFR, AGHI, AGHIK, AGR, AGRK, AHI, AHIK, AHIMux, AHIMuxK, AIH, ALCGR, ALCR,
             ALFI, ALGFI, ALGFR, ALGHSIK, ALGR, ALGRK, ALHSIK, ALR, ALRK, AR, ARK, CFI, CFIMux, CGFI, CGFR, CGHI, CGR,
             CHI, CHIMux, CIH, CLFI, CLFIMux, CLGFI, CLGFR, CLGR, CLIH, CLR, CPYA, CR, EAR, FLOGR, GOT, IIHF64, IIHH,
             IIHH64, IIHL, IIHL64, IIHMux, IILF64, IILH, IILH64, IILL, IILL64, IILMux, IPM, LBR, LCBB, LCDFR, LCDFR_16,
             LCDFR_32, LCGFR, LCGR, LCR, LDGR, LDR, LDR16, LDR32, LEFR, LEFR_16, LFER, LFER_16, LGBR, LGDR, LGFR, LGHR,
             LGR, LHR, LLCR, LLCRMux, LLGCR, LLGFR, LLGHR, LLGTR, LLHR, LLHRMux, LNDFR, LNDFR_16, LNDFR_32, LNGFR, LNGR,
             LNR, LOCFHR, LOCGHI, LOCGR, LOCHHI, LOCHI, LOCHIMux, LOCR, LOCRMux, LPDFR, LPDFR_16, LPDFR_32, LPGFR, LPGR,
             LPR, LR, LRVGR, LRVR, LTGFR, LTGR, LTR, LXR, MGHI, MGRK, MHI, MLGR, MSFI, MSGFI, MSGFR, MSGR, MSGRKC, MSR,
             MSRKC, NCGRK, NCRK, NGR, NGRK, NIFMux, NIHF, NIHF64, NIHH, NIHH64, NIHL, NIHL64, NIHMux, NILF, NILF64,
             NILH, NILH64, NILL, NILL64, NILMux, NNGRK, NNRK, NOGRK, NOPR, NORK, NOTGR, NOTR, NR, NRK, NXGRK, NXRK,
             OCGRK, OCRK, OGR, OGRK, OIFMux, OIHF, OIHF64, OIHH, OIHH64, OIHL, OIHL64, OIHMux, OILF, OILF64, OILH,
             OILH64, OILL, OILL64, OILMux, OR, ORK, POPCNT, POPCNTOpt, RISBG, RISBG32, RISBGN, RISBHG, RISBHH, RISBHL,
             RISBLG, RISBLH, RISBLL, RISBMux, RLL, RLLG, RNSBG, ROSBG, RXSBG, SAR, SELFHR, SELGR, SELR, SELRMux, SGFR,
             SGR, SGRK, SLA, SLBGR, SLBR, SLFI, SLGFI, SLGFR, SLGR, SLGRK, SLL, SLLG, SLLK, SLR, SLRK, SR, SRA, SRAG,
             SRAK, SRK, SRL, SRLG, SRLK, TMHH, TMHH64, TMHL, TMHL64, TMHMux, TMLH, TMLH64, TMLL, TMLL64, TMLMux, VLGVB,
             VLGVF, VLGVG, VLGVH, VLR, VLR16, VLR32, VLR64, VLVGB, VLVGF, VLVGG, VLVGH, VLVGP, VLVGP32, XGR, XGRK,
             XIFMux, XIHF, XIHF64, XILF, XILF64, XR, XRK],
     class: salu}
  - {match: [LZDR, LZER, LZER_16, LZXR], class: salu, traits: move_immediate}
  - {match: [IIFMux, IIHF, IILF, LARL, LGFI, LGHI, LHI, LHIMux, LLIHF, LLIHH, LLIHL, LLILF, LLILH, LLILL],
     class: salu, traits: [move_immediate, rematerializable]}
  - {match: [LA, LAY], class: salu, traits: rematerializable}
  - {match: [CGIT, CGRT, CIT, CLFIT, CLGIT, CLGRT, CLGT, CLRT, CLT, CRT, CondTrap, DLGR, DLR, DSGFR, DSGR, ETND, EXRL,
             PPA, Serialize, TEND, Trap],
     class: salu, traits: side_effects}
  - {match: [DDBR, DEBR, DXBR, SQDBR, SQEBR, SQXBR, VFDDB, VFDSB, VFSQDB, VFSQSB, WFDDB, WFDSB, WFDXB, WFSQDB, WFSQSB,
             WFSQXB],
     class: trans, traits: fp_exception}
  - {match: [CPSDRdd, CPSDRdh, CPSDRds, CPSDRhd, CPSDRhh, CPSDRhs, CPSDRsd, CPSDRsh, CPSDRss, LCDBR, LCEBR, LCXBR, LER,
             LER16, LNDBR, LNEBR, LNXBR, LPDBR, LPEBR, LPXBR, TCDB, TCEB, TCXB, VAB, VACCB, VACCF, VACCG, VACCH, VACCQ,
             VAF, VAG, VAH, VAQ, VAVGB, VAVGF, VAVGG, VAVGH, VAVGLB, VAVGLF, VAVGLG, VAVGLH, VBPERM, VCEQB, VCEQBS,
             VCEQF, VCEQFS, VCEQG, VCEQGS, VCEQH, VCEQHS, VCHB, VCHBS, VCHF, VCHFS, VCHG, VCHGS, VCHH, VCHHS, VCHLB,
             VCHLBS, VCHLF, VCHLFS, VCHLG, VCHLGS, VCHLH, VCHLHS, VCKSM, VCLZB, VCLZF, VCLZG, VCLZH, VCTZB, VCTZF,
             VCTZG, VCTZH, VECG, VECLG, VERIMB, VERIMF, VERIMG, VERIMH, VERLLB, VERLLF, VERLLG, VERLLH, VERLLVB,
             VERLLVF, VERLLVG, VERLLVH, VESLB, VESLF, VESLG, VESLH, VESLVB, VESLVF, VESLVG, VESLVH, VESRAB, VESRAF,
             VESRAG, VESRAH, VESRAVB, VESRAVF, VESRAVG, VESRAVH, VESRLB, VESRLF, VESRLG, VESRLH, VESRLVB, VESRLVF,
             VESRLVG, VESRLVH, VFAEB, VFAEBS, VFAEF, VFAEFS, VFAEH, VFAEHS, VFAEZB, VFAEZBS, VFAEZF, VFAEZFS, VFAEZH,
             VFAEZHS, VFEEB, VFEEBS, VFEEF, VFEEFS, VFEEH, VFEEHS, VFEEZB, VFEEZBS, VFEEZF, VFEEZFS, VFEEZH, VFEEZHS,
             VFENEB, VFENEBS, VFENEF, VFENEFS, VFENEH, VFENEHS, VFENEZB, VFENEZBS, VFENEZF, VFENEZFS, VFENEZH, VFENEZHS,
             VFLCDB, VFLCSB, VFLNDB, VFLNSB, VFLPDB, VFLPSB, VFTCIDB, VFTCISB, VGFMB, VGFMF, VGFMG, VGFMH, VISTRB,
             VISTRBS, VISTRF, VISTRFS, VISTRH, VISTRHS, VLCB, VLCF, VLCG, VLCH, VLEIB, VLEIF, VLEIG, VLEIH, VLPB, VLPF,
             VLPG, VLPH, VMEB, VMEF, VMEH, VMHB, VMHF, VMHH, VMLB, VMLEB, VMLEF, VMLEH, VMLF, VMLHB, VMLHF, VMLHH,
             VMLHW, VMLOB, VMLOF, VMLOH, VMNB, VMNF, VMNG, VMNH, VMNLB, VMNLF, VMNLG, VMNLH, VMOB, VMOF, VMOH, VMRHB,
             VMRHF, VMRHG, VMRHH, VMRLB, VMRLF, VMRLG, VMRLH, VMXB, VMXF, VMXG, VMXH, VMXLB, VMXLF, VMXLG, VMXLH, VN,
             VNC, VNN, VNO, VNX, VO, VOC, VPDI, VPKF, VPKG, VPKH, VPKLSF, VPKLSFS, VPKLSG, VPKLSGS, VPKLSH, VPKLSHS,
             VPKSF, VPKSFS, VPKSG, VPKSGS, VPKSH, VPKSHS, VPOPCT, VPOPCTB, VPOPCTF, VPOPCTG, VPOPCTH, VREPB, VREPF,
             VREPG, VREPH, VSB, VSCBIB, VSCBIF, VSCBIG, VSCBIH, VSCBIQ, VSEGB, VSEGF, VSEGH, VSF, VSG, VSH, VSL, VSLB,
             VSLD, VSLDB, VSQ, VSRA, VSRAB, VSRD, VSRL, VSRLB, VSUMB, VSUMGF, VSUMGH, VSUMH, VSUMQF, VSUMQG, VTM, VUPHB,
             VUPHF, VUPHH, VUPLB, VUPLF, VUPLHB, VUPLHF, VUPLHH, VUPLHW, VUPLLB, VUPLLF, VUPLLH, VX, WFLCDB, WFLCSB,
             WFLCXB, WFLNDB, WFLNSB, WFLNXB, WFLPDB, WFLPSB, WFLPXB],
     class: valu}
  - {match: [VACCCQ, VACQ, VGFMAB, VGFMAF, VGFMAG, VGFMAH, VMAEB, VMAEF, VMAEH, VMAHB, VMAHF, VMAHH, VMALB, VMALEB,
             VMALEF, VMALEH, VMALF, VMALHB, VMALHF, VMALHH, VMALHW, VMALOB, VMALOF, VMALOH, VMAOB, VMAOF, VMAOH, VMSLG,
             VPERM, VSBCBIQ, VSBIQ, VSEL, VSTRCB, VSTRCBS, VSTRCF, VSTRCFS, VSTRCH, VSTRCHS, VSTRCZB, VSTRCZBS, VSTRCZF,
             VSTRCZFS, VSTRCZH, VSTRCZHS, VSTRSB, VSTRSF, VSTRSH, VSTRSZB, VSTRSZF, VSTRSZH],
     class: valu, traits: four_registers}
  - {match: [WFMADB, WFMASB, WFMAXB, WFMSDB, WFMSSB, WFMSXB, WFNMADB, WFNMASB, WFNMAXB, WFNMSDB, WFNMSSB, WFNMSXB],
     class: valu, traits: [four_registers, fp_exception]}
  - {match: [ADBR, AEBR, AXBR, CDBR, CDFBR, CDGBR, CDLFBR, CDLGBR, CEBR, CEFBR, CEGBR, CELFBR, CELGBR, CFDBR, CFEBR,
             CFXBR, CGDBR, CGEBR, CGXBR, CLFDBR, CLFEBR, CLFXBR, CLGDBR, CLGEBR, CLGXBR, CXBR, CXFBR, CXGBR, CXLFBR,
             CXLGBR, FIDBR, FIDBRA, FIEBR, FIEBRA, FIXBR, FIXBRA, KDBR, KEBR, KXBR, LDEBR, LDXBR, LEDBR, LEDBRA, LEXBR,
             LTDBR, LTEBR, LTXBR, LXDBR, LXEBR, MADBR, MAEBR, MDBR, MDEBR, MEEBR, MSDBR, MSEBR, MXBR, MXDBR, SDBR, SEBR,
             SXBR, VCDGB, VCDLGB, VCEFB, VCELFB, VCFEB, VCFN, VCGDB, VCLFEB, VCLFNH, VCLFNL, VCLGDB, VCNF, VCRNF, VFADB,
             VFASB, VFCEDB, VFCEDBS, VFCESB, VFCESBS, VFCHDB, VFCHDBS, VFCHEDB, VFCHEDBS, VFCHESB, VFCHESBS, VFCHSB,
             VFCHSBS, VFIDB, VFISB, VFKEDB, VFKESB, VFKHDB, VFKHEDB, VFKHESB, VFKHSB, VFMAXDB, VFMAXSB, VFMDB, VFMINDB,
             VFMINSB, VFMSB, VFSDB, VFSSB, VLDEB, VLEDB, WFADB, WFASB, WFAXB, WFCDB, WFCSB, WFCXB, WFIDB, WFISB, WFIXB,
             WFKDB, WFKSB, WFKXB, WFLLD, WFLRX, WFMAXDB, WFMAXSB, WFMAXXB, WFMDB, WFMINDB, WFMINSB, WFMINXB, WFMSB,
             WFMXB, WFSDB, WFSSB, WFSXB, WLDEB, WLEDB],
     class: valu, traits: fp_exception}
  - {match: [VGBM, VGMB, VGMF, VGMG, VGMH, VREPIB, VREPIF, VREPIG, VREPIH, VZERO],
     class: valu, traits: [move_immediate, rematerializable]}
  - {match: [MADB, MAEB, MSDB, MSEB], class: vmem_read, traits: [four_registers, fp_exception, load]}
  - {match: [ADB, AEB, CDB, CEB, DDB, DEB, KDB, KEB, LDEB, LXDB, LXEB, MDB, MDEB, MEEB, MXDB, SDB, SEB, SQDB, SQEB],
     class: vmem_read, traits: [fp_exception, load]}
  - {match: [A, AG, AGF, AGH, AH, AHY, AL, ALC, ALCG, ALG, ALGF, ALY, AY, C, CG, CGF, CGFRL, CGH, CGHRL, CGHSI, CGRL,
             CH, CHF, CHHSI, CHRL, CHSI, CHY, CL, CLC, CLFHSI, CLG, CLGF, CLGFRL, CLGHRL, CLGHSI, CLGRL, CLHF, CLHHSI,
             CLHRL, CLI, CLIY, CLMux, CLRL, CLST, CLY, CMux, CRL, CY, IC, IC32, IC32Y, ICY, L, L128, LB, LBH, LBMux, LD,
             LDE32, LDY, LE, LE16, LE16Y, LEY, LFH, LG, LGB, LGF, LGFRL, LGH, LGHRL, LGRL, LH, LHH, LHMux, LHRL, LHY,
             LLC, LLCH, LLCMux, LLGC, LLGF, LLGFRL, LLGH, LLGHRL, LLGT, LLH, LLHH, LLHMux, LLHRL, LLZRGF, LMG, LMux,
             LOC, LOCFH, LOCG, LOCMux, LPQ, LRL, LRV, LRVG, LRVH, LT, LTG, LTGF, LX, LY, LZRF, LZRG, MG, MGH, MH, MHY,
             MLG, MS, MSC, MSG, MSGC, MSGF, MSY, "N", NG, NY, O, OG, OY, S, SG, SGF, SGH, SH, SHY, SL, SLB, SLBG, SLG,
             SLGF, SLY, SRST, SY, TM, TMY, VGEF, VGEG, VL, VL16, VL32, VL64, VLAlign, VLBB, VLBRF, VLBRG, VLBRH, VLBRQ,
             VLBRREPF, VLBRREPG, VLBRREPH, VLEB, VLEBRF, VLEBRG, VLEBRH, VLEF, VLEG, VLEH, VLERF, VLERG, VLERH, VLL,
             VLLEBRZE, VLLEBRZF, VLLEBRZG, VLLEBRZH, VLLEZB, VLLEZF, VLLEZG, VLLEZH, VLLEZLF, VLM, VLMAlign, VLREPB,
             VLREPF, VLREPG, VLREPH, VLRL, VLRLR, X, XG, XY],
     class: vmem_read, traits: load}
  - {match: [DL, DLG, DSG, DSGF, LAT, LFHAT, LGAT, LLGFAT, LLGTAT], class: vmem_read, traits: [load, side_effects]}
  - {match: [EFPC, LFPC, SFPC, STFPC], class: vmem_write, traits: [load, side_effects, store]}
  - {match: [AGSI, ALGSI, ALSI, ASI, CDSG, CS, CSG, CSY, LAA, LAAG, LAN, LANG, LAO, LAOG, LAX, LAXG, MVC, MVST, NC, NI,
             NIY, OC, OI, OIY, PFD, PFDRL, XC, XI, XIY],
     class: vmem_write, traits: [load, store]}
  - {match: [NTSTG, STCKF, TBEGIN, TBEGINC], class: vmem_write, traits: [side_effects, store]}
  - {match: [MVGHI, MVHHI, MVHI, MVI, MVIY, ST, ST128, STC, STCH, STCMux, STCY, STD, STDY, STE, STE16, STE16Y, STEY,
             STFH, STG, STGRL, STH, STHH, STHMux, STHRL, STHY, STMG, STMux, STOC, STOCFH, STOCG, STOCMux, STPQ, STRL,
             STRV, STRVG, STRVH, STX, STY, VSCEF, VSCEG, VST, VST16, VST32, VST64, VSTAlign, VSTBRF, VSTBRG, VSTBRH,
             VSTBRQ, VSTEB, VSTEBRF, VSTEBRG, VSTEBRH, VSTEF, VSTEG, VSTEH, VSTERF, VSTERG, VSTERH, VSTL, VSTM,
             VSTMAlign, VSTRL, VSTRLR],
     class: vmem_write, traits: store}
