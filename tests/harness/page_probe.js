// Reads the drawings back from their shapes, as an eye would. One string leaves the browser faster than its parts.
() => JSON.stringify([...document.querySelectorAll("section:not([hidden]) article")].flatMap(card =>
  [...card.querySelectorAll(".side")].map(side => {
    const titleOf = mark => mark.querySelector("title").textContent;
    const numbersIn = path => path.getAttribute("d").match(/-?[\d.]+(e-?\d+)?/g).map(Number);

    function wordsUnder(entity) {
      const [from, , , to] = numbersIn(entity.querySelector("path"));
      let words = entity.parentNode;
      while (!words.matches(".words")) words = words.previousSibling;
      const isUnder = n => {
        const middle = (words.getStartPositionOfChar(n).x + words.getEndPositionOfChar(n).x) / 2;
        return from < middle && middle < to;
      };
      return words.textContent.split("").filter((_, n) => isUnder(n)).join("");
    }

    /** For each leg, the entities that it stands on, and whether it has the arrowhead. */
    function legsOf(link) {
      const heads = [...link.querySelectorAll(".head")].map(head => numbersIn(head)[0]);
      const numbers = numbersIn(link.querySelector(".arc")).slice(3);
      return numbers.flatMap((x, n) => {
        if (n % 3) return [];
        const foot = numbers[n + 2];
        const on = [...link.parentNode.querySelectorAll(".entity")].filter(entity => {
          const box = entity.getBBox();
          return box.x <= x && x <= box.x + box.width && box.y - 1 <= foot && foot <= box.y + box.height + 1;
        });
        return [{ on: on.map(titleOf), isHead: heads.includes(x) }];
      });
    }

    const marks = [...side.querySelectorAll(".mark")].map(mark => ({
      title: titleOf(mark),
      look: mark.classList[2],
      isGold: mark.parentNode.matches(".above"),
      ...(mark.matches(".link") ? { legs: legsOf(mark) } : { under: wordsUnder(mark) }),
    }));
    return { passage: card.querySelector(".anchor").textContent, system: side.querySelector("h4").textContent, marks };
  })))
