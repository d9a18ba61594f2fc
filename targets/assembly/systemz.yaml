# SystemZ's assembly language, for the opcodes of opcodes/systemz. Operands: LLVM 22, SystemZInstr*.td.
# docs/assembly.md explains the keys.
assembly:
  comment: "#"
  separator: ;
  prefixes: {"%r": gpr, "%v": vr, "%f": vr}
  joined_addresses: true
  special: {"%a0": a0, "%a1": a1}
  endings: {mux: "", muxk: "", align: "", "64": "", "32": "", _: "", "16": ""}

  # A condition is a part of the mnemonic, and an operand of the opcode.
  spellings:
    jump: {match: "j{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: brc}
    long_jump: {match: "jg{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: brcl}
    branch: {match: "b{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: bc}
    branch_to_register: {match: "b{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}r", means: bcr}
    cgib: {match: "cgib?*", means: cgib}
    cgij: {match: "cgij?*", means: cgij}
    cgit: {match: "cgit?*", means: cgit}
    cgrb: {match: "cgrb?*", means: cgrb}
    cgrj: {match: "cgrj?*", means: cgrj}
    cgrt: {match: "cgrt?*", means: cgrt}
    cib: {match: "cib?*", means: cib}
    cij: {match: "cij?*", means: cij}
    cit: {match: "cit?*", means: cit}
    clfit: {match: "clfit?*", means: clfit}
    clgib: {match: "clgib?*", means: clgib}
    clgij: {match: "clgij?*", means: clgij}
    clgit: {match: "clgit?*", means: clgit}
    clgrb: {match: "clgrb?*", means: clgrb}
    clgrj: {match: "clgrj?*", means: clgrj}
    clgrt: {match: "clgrt?*", means: clgrt}
    clgt: {match: "clgt?*", means: clgt}
    clib: {match: "clib?*", means: clib}
    clij: {match: "clij?*", means: clij}
    clrb: {match: "clrb?*", means: clrb}
    clrj: {match: "clrj?*", means: clrj}
    clrt: {match: "clrt?*", means: clrt}
    clt: {match: "clt?*", means: clt}
    crb: {match: "crb?*", means: crb}
    crj: {match: "crj?*", means: crj}
    crt: {match: "crt?*", means: crt}
    loc: {match: "loc{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: loc}
    locfh: {match: "locfh{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: locfh}
    locfhr: {match: "locfhr?*", means: locfhr}
    locg: {match: "locg{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: locg}
    locghi: {match: "locghi?*", means: locghi}
    locgr: {match: "locgr?*", means: locgr}
    lochhi: {match: "lochhi?*", means: lochhi}
    lochi: {match: "lochi?*", means: lochi}
    locr: {match: "locr?*", means: locr}
    selfhr: {match: "selfhr?*", means: selfhr}
    selgr: {match: "selgr?*", means: selgr}
    selr: {match: "selr?*", means: selr}
    stoc: {match: "stoc{o,h,nle,l,nhe,lh,ne,e,nlh,he,nl,le,nh,no,z,nz,p,np,m,nm}", means: stoc}
    stocfh: {match: "stocfh?*", means: stocfh}
    stocg: {match: "stocg?*", means: stocg}
    nop: {match: nop, means: nopr}

  forms:
    result: {match: "*", operands: [result]}
    no_result:
      operands: []
      match:
        [agsi, algsi, alsi, asi, b, bc, bcr, bi, br, brc, brcl, c, cdb, cdbr, ceb, cebr, cfi, cg, cgf, cgfi, cgfr,
         cgfrl, cgh, cghi, cghrl, cghsi, cgib, cgij, cgit, cgr, cgrb, cgrj, cgrl, cgrt, ch, chf, chhsi, chi, chrl, chsi,
         chy, cib, cih, cij, cit, cl, clc, clfhsi, clfi, clfit, clg, clgf, clgfi, clgfr, clgfrl, clghrl, clghsi, clgib,
         clgij, clgit, clgr, clgrb, clgrj, clgrl, clgrt, clgt, clhf, clhhsi, clhrl, cli, clib, clih, clij, cliy, clr,
         clrb, clrj, clrl, clrt, clt, cly, cr, crb, crj, crl, crt, cxbr, cy, exrl, j, jg, kdb, kdbr, keb, kebr, kxbr,
         lfpc, mvc, mvghi, mvhhi, mvhi, mvi, mviy, nc, ni, niy, nopr, ntstg, oc, oi, oiy, pfd, pfdrl, ppa, sfpc, st,
         stc, stch, stckf, stcy, std, stdy, ste, stey, stfh, stfpc, stg, stgrl, sth, sthh, sthrl, sthy, stmg, stoc,
         stocfh, stocg, stpq, strl, strv, strvg, strvh, sty, tabort, tbegin, tbeginc, tcdb, tceb, tcxb, tend, tm, tmhh,
         tmhl, tmlh, tmll, tmy, vecg, veclg, vscef, vsceg, vst, vstbrf, vstbrg, vstbrh, vstbrq, vsteb, vstebrf, vstebrg,
         vstebrh, vstef, vsteg, vsteh, vsterf, vsterg, vsterh, vstl, vstm, vstrl, vstrlr, vtm, wfcdb, wfcsb, wfcxb,
         wfkdb, wfksb, wfkxb, xc, xi, xiy]
    two_address:
      tied: true
      match:
        [a, adb, adbr, aeb, aebr, afi, ag, agf, agfi, agfr, agh, aghi, agr, ah, ahi, ahy, aih, al, alc, alcg, alcgr,
         alcr, alfi, alg, algf, algfi, algfr, algr, alr, aly, ar, axbr, ay, brct, brctg, brcth, cdsg, clst, cs, csg,
         csy, ddb, ddbr, deb, debr, dl, dlg, dlgr, dlr, dsg, dsgf, dsgfr, dsgr, dxbr, ic, icy, iihh, iihl, iilh, iill,
         loc, locfh, locfhr, locg, locghi, locgr, lochhi, lochi, locr, madb, madbr, maeb, maebr, mdb, mdbr, mdeb, mdebr,
         meeb, meebr, mg, mgh, mghi, mh, mhi, mhy, mlg, mlgr, ms, msc, msdb, msdbr, mseb, msebr, msfi, msg, msgc, msgf,
         msgfi, msgfr, msgr, msr, msy, mvst, mxbr, mxdb, mxdbr, "n", ng, ngr, nihf, nihh, nihl, nilf, nilh, nill, nr,
         ny, o, og, ogr, oihf, oihh, oihl, oilf, oilh, oill, or, oy, risbg, risbgn, risbhg, risblg, rnsbg, rosbg, rxsbg,
         s, sdb, sdbr, seb, sebr, sg, sgf, sgfr, sgh, sgr, sh, shy, sl, sla, slb, slbg, slbgr, slbr, slfi, slg, slgf,
         slgfi, slgfr, slgr, sll, slr, sly, sr, sra, srl, srst, sxbr, sy, verimb, verimf, verimg, verimh, vgef, vgeg,
         vleb, vlebrf, vlebrg, vlebrh, vlef, vleg, vleh, vleib, vleif, vleig, vleih, vlvgb, vlvgf, vlvgg, vlvgh, x, xg,
         xgr, xihf, xilf, xr, xy]
    sets_cc:
      writes: cc
      match:
        [a, adb, adbr, aeb, aebr, afi, ag, agf, agfi, agfr, agh, aghi, aghik, agr, agrk, agsi, ah, ahi, ahik, ahy, aih,
         al, alc, alcg, alcgr, alcr, alfi, alg, algf, algfi, algfr, alghsik, algr, algrk, algsi, alhsik, alr, alrk,
         alsi, aly, ar, ark, asi, axbr, ay, basr, brasl, brct, brctg, c, cdb, cdbr, cdsg, ceb, cebr, cfdbr, cfebr, cfi,
         cfxbr, cg, cgdbr, cgebr, cgf, cgfi, cgfr, cgfrl, cgh, cghi, cghrl, cghsi, cgij, cgr, cgrj, cgrl, cgxbr, ch,
         chf, chhsi, chi, chrl, chsi, chy, cih, cij, cl, clc, clfdbr, clfebr, clfhsi, clfi, clfxbr, clg, clgdbr, clgebr,
         clgf, clgfi, clgfr, clgfrl, clghrl, clghsi, clgij, clgr, clgrj, clgrl, clgxbr, clhf, clhhsi, clhrl, cli, clih,
         clij, cliy, clr, clrj, clrl, clst, cly, cr, crj, crl, cs, csg, csy, cxbr, cy, flogr, kdb, kdbr, keb, kebr,
         kxbr, laa, laag, lan, lang, lao, laog, lax, laxg, lcbb, lcdbr, lcebr, lcgfr, lcgr, lcr, lcxbr, lndbr, lnebr,
         lngfr, lngr, lnr, lnxbr, lpdbr, lpebr, lpgfr, lpgr, lpr, lpxbr, lt, ltdbr, ltebr, ltg, ltgf, ltgfr, ltgr, ltr,
         ltxbr, msc, msgc, msgrkc, msrkc, mvst, "n", nc, ncgrk, ncrk, ng, ngr, ngrk, ni, nihf, nihh, nihl, nilf, nilh,
         nill, niy, nngrk, nnrk, nogrk, nork, notgr, notr, nr, nrk, nxgrk, nxrk, ny, o, oc, ocgrk, ocrk, og, ogr, ogrk,
         oi, oihf, oihh, oihl, oilf, oilh, oill, oiy, or, ork, oy, popcnt, risbg, rnsbg, rosbg, rxsbg, s, sdb, sdbr,
         seb, sebr, sg, sgf, sgfr, sgh, sgr, sgrk, sh, shy, sl, sla, slb, slbg, slbgr, slbr, slfi, slg, slgf, slgfi,
         slgfr, slgr, slgrk, slr, slrk, sly, sr, sra, srag, srak, srk, srst, stckf, sxbr, sy, tbegin, tbeginc, tcdb,
         tceb, tcxb, tend, tm, tmhh, tmhl, tmlh, tmll, tmy, vceqbs, vceqfs, vceqgs, vceqhs, vchbs, vchfs, vchgs, vchhs,
         vchlbs, vchlfs, vchlgs, vchlhs, vecg, veclg, vfaebs, vfaefs, vfaehs, vfaezbs, vfaezfs, vfaezhs, vfcedbs,
         vfcesbs, vfchdbs, vfchedbs, vfchesbs, vfchsbs, vfeebs, vfeefs, vfeehs, vfeezbs, vfeezfs, vfeezhs, vfenebs,
         vfenefs, vfenehs, vfenezbs, vfenezfs, vfenezhs, vftcidb, vftcisb, vistrbs, vistrfs, vistrhs, vpklsfs, vpklsgs,
         vpklshs, vpksfs, vpksgs, vpkshs, vstrcbs, vstrcfs, vstrchs, vstrczbs, vstrczfs, vstrczhs, vstrsb, vstrsf,
         vstrsh, vstrszb, vstrszf, vstrszh, vtm, wfcdb, wfcsb, wfcxb, wfkdb, wfksb, wfkxb, x, xc, xg, xgr, xgrk, xi,
         xihf, xilf, xiy, xr, xrk, xy]
    reads_cc:
      reads: cc
      match:
        [alc, alcg, alcgr, alcr, bc, bcr, brc, brcl, ipm, loc, locfh, locfhr, locg, locghi, locgr, lochhi, lochi, locr,
         selfhr, selgr, selr, slb, slbg, slbgr, slbr, stoc, stocfh, stocg]
    pair:
      span: 2
      match:
        [cdsg, dl, dlg, dlgr, dlr, dsg, dsgf, dsgfr, dsgr, flogr, lpq, mg, mgrk, mlg, mlgr, stpq]
    load_address: {match: [la, lay], operands: [result, address]}
    multiple: {match: [lmg, stmg, vlm, vstm], run: true}
    strings: {match: [clst, mvst, srst], operands: [result, result], reads: r0l}
    copy_sign: {match: cpsdr, opcode: CPSDRdd}
    load_short: {match: lde, opcode: LDE32}
    count_all_bits: {match: popcnt, count: 3, opcode: POPCNTOpt}

    # Control
    jump: {match: [jg, brcl], destination: label_or_function}
    indirect: {match: [b, bi, br], destination: register}
    conditional_exit: {match: [bc, bcr, "c{,l}{,g}{i,r}b"], destination: exit}
    return: {match: br, with: "%r14", opcode: Return, destination: exit}
    conditional_return: {match: bcr, with: "%r14", opcode: CondReturn}
    serialize: {match: bcr, with: "%r0", opcode: Serialize}
    padding: {match: nopr, padding: true}
    disassembled_padding: {match: bcr, with: "0", opcode: NOPR, padding: true}
