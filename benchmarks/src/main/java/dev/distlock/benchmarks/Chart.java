package dev.distlock.benchmarks;

import java.util.Locale;
import java.util.Map;

/** Draws the rates as bars, each workload on a scale of its own. */
final class Chart {

	private static final int LINE = 18;

	private final StringBuilder body = new StringBuilder();

	private int top;

	private Chart() {
	}

	static String of(Map<Workload, Map<Contender, Race.Result>> all) {
		Chart chart = new Chart();
		all.forEach(chart::draw);
		return """
				<svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" font-family="sans-serif" font-size="12">
				<rect width="100%%" height="100%%" fill="white"/>
				%s</svg>
				""".formatted(chart.top + LINE, chart.body);
	}

	private void draw(Workload workload, Map<Contender, Race.Result> results) {
		double best = results.values().stream().mapToDouble(Race.Result::rate).max().orElseThrow();
		this.top += LINE + 10;
		this.body.append("<text x=\"10\" y=\"%d\" font-weight=\"bold\">%s (locks a second)</text>\n".formatted(this.top,
				workload.name()));
		results.forEach((contender, result) -> {
			this.top += LINE;
			long width = Math.round(430 * result.rate() / best);
			this.body.append(String.format(Locale.ROOT, """
					<text x="210" y="%1$d" text-anchor="end">%2$s</text>
					<rect x="218" y="%3$d" width="%4$d" height="13" fill="%5$s"/><text x="%6$d" y="%1$d">%7$,.0f</text>
					""", this.top, contender.name().replace("`", ""), this.top - 11, width,
					contender.name().startsWith("distlock") ? "#1f6feb" : "#9aa4af", 224 + width, result.rate()));
		});
	}

}
