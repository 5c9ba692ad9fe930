import { useEffect, useLayoutEffect, useState } from "react";
import { useFetched } from "../api";
import { remember } from "../moved";
import { Start } from "../start/Start";
import { useKeys, useKept } from "./keys";
import { Dialog, Icon, Problem } from "./parts";
import { go, link, useRoute } from "./route";
import { RunPage } from "./RunPage";
import { Runs } from "./Runs";

type Home = { project: string; latest: string[]; key: string; port: number };

const KEYS = [
  ["1 – 5", "Changes, files, graph, timeline, measurements"],
  ["j  k", "Next and previous change, file or group"],
  ["o", "Open or fold the other sites of a shape"],
  ["a  x", "Approve or reject the file, or the group in the graph"],
  ["c", "Send the group back with a comment"],
  ["g", "Gate again, with your decisions"],
  ["A", "Apply"],
  ["s", "Unified or split"],
  ["/", "Filter the files"],
  ["r  n", "Runs, new work"],
  ["t", "Light or dark"],
];

export function App() {
  const [page = "", run, tab, subject] = useRoute();
  const home = useFetched<Home>("/home");
  useEffect(() => remember(home.value), [home.value]);
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const [theme, setTheme] = useKept("theme", dark ? "dark" : "light");
  const [help, setHelp] = useState(false);
  const flip = () => setTheme(theme === "dark" ? "light" : "dark");
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  useEffect(() => {
    const latest = home.value?.latest;
    if (!page && latest) location.replace(latest[0] ? link("run", latest[0]) : link("new"));
  }, [page, home.value]);
  useKeys({ r: () => go("runs"), n: () => go("new"), t: flip, "?": () => setHelp(true) });

  return (
    <>
      <header className="top row">
        <svg className="logo" viewBox="0 0 16 16" aria-hidden>
          <path d="M9 1v9H2zM10 4l4 6h-4zM1 11h14l-2.5 4h-9z" />
        </svg>
        <b>Shippies</b>
        <span className="faint">/</span>
        <span>{home.value?.project}</span>
        <span className="faint">/</span>
        <a href={link("runs")}>Runs</a>
        {page === "run" && <span className="faint">/</span>}
        <span className="grow mono">{page === "run" && run}</span>
        <a className="button quiet" href={link("new")}>
          <Icon name="plus" /> New work
        </a>
        <button className="quiet" aria-label="Keys" title="Keys (?)" onClick={() => setHelp(true)}>
          <Icon name="keys" />
        </button>
        <button className="quiet" aria-label="Theme" title="Light or dark (t)" onClick={flip}>
          <Icon name="theme" />
        </button>
      </header>
      <Problem text={home.error} />
      {page === "run" && <RunPage key={run} run={run} tab={tab} subject={subject} />}
      {page === "runs" && <Runs />}
      {page === "new" && <Start />}
      {help && (
        <Dialog title="Keys" close={() => setHelp(false)}>
          <dl className="facts">
            {KEYS.map(([keys, what]) => [
              <dt key={keys}>
                <kbd>{keys}</kbd>
              </dt>,
              <dd key={what}>{what}</dd>,
            ])}
          </dl>
        </Dialog>
      )}
    </>
  );
}
