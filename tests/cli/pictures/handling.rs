//! A page keeps the reader's place: the address, the selection, the scroll position and the focus.

use super::browser::drawn;
use crate::support::{schedlab, schedlab_with};

#[test]
fn the_address_and_the_selection_agree() {
    let workload = "{version: 1, functions: [{name: a, gemm: {layout: km_kn_mn, tile: 64x64}}, \
                    {name: b, gemm: {layout: mk_nk_mn, tile: 64x64}}]}";
    let page = schedlab_with(&["run", "-", "--format", "html"], workload).success();
    let actions = "
        const place = () => [view.function, kernel.pinned];
        const shows = (hash) => until(() => location.hash === hash, `the address is ${hash}`);
        if (performance.getEntriesByType('navigation')[0].type === 'reload') {
          same([place(), one('header select').selectedIndex], [[1, 7], 1], 'the place after a reload');
          location.hash = '#function=9&instruction=7';
          await shows('');
          return same(place(), [0, null], 'the place for an address that the page lacks');
        }
        go(5);
        await shows('#function=0&instruction=5');
        dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
        await shows('');
        go(6);
        select(one('header select'), 1);
        await shows('#function=1');
        for (const index of [0, 1]) {
          location.hash = `#function=${index}&instruction=7`;
          await until(() => view.function === index && kernel.pinned === 7, 'a pasted link is followed');
        }
        location.reload();
        await new Promise(() => {});";
    drawn(&page, actions);
}

#[test]
fn clicks_ticks_and_keys_keep_the_readers_place() {
    let actions = "
        const link = one('aside .link');
        link.focus();
        link.click();
        const {pinned} = kernel;
        check(pinned !== null && one('aside').contains(document.activeElement), 'a link leaves the focus in the panel');

        // On an instruction, and on none.
        const [plot] = drawings;
        for (const offsetX of [plot.x(20), 5]) {
          const {span} = plot.axis;
          for (const detail of [1, 2]) plot.over.onclick({offsetX, offsetY: 25, detail});
          plot.over.ondblclick({offsetX});
          check(kernel.pinned === pinned && plot.axis.span < span, 'a double click only zooms');
        }

        const list = one('.scroller');
        list.scrollIntoView();
        list.scrollTop = 900;
        list.onscroll();
        const tops = () => new Map(all('.list').map((it) => [it.firstChild.firstChild.data, it.lastChild.scrollTop]));
        const [before, top] = [tops(), scrollY];
        const box = () => all('label').find((label) => label.textContent.includes('post-RA')).firstChild;
        box().focus({preventScroll: true});
        box().click();
        const after = tops();
        same([after.size, scrollY], [before.size + 1, top], 'the lists and the scroll position of the page');
        before.forEach((top, name) => same(after.get(name), top, `the scroll position of ${name}`));
        check(after.get('post-RA') > 0, 'the new list is in line');
        check(document.activeElement === box(), 'the box has the focus');

        one('aside').style.width = '200px';
        for (const {id} of kernel.columns[1].rows.slice(-20)) {
          kernel.pin(id);
          const numbers = all('aside h3 .hint, aside .link .hint').filter((it) => it.textContent.includes('#'));
          check(numbers.length > 0, 'the panel has positions');
          for (const number of numbers) check(number.offsetHeight < 25, `${number.textContent} is on one line`);
        }";
    drawn(&schedlab("run km_kn_mn --format html").success(), actions);
}
