package dev.idempotent.sample.job;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Fires the job by hand, as another instance's timer would. */
@RestController
class Reports {

    private final DailyReport report;

    Reports(DailyReport report) {
        this.report = report;
    }

    @PostMapping("/reports/daily")
    String fire() {
        report.write();
        return "fired";
    }
}
