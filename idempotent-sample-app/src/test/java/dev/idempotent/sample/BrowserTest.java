package dev.idempotent.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.idempotent.servers.LocalProcess;
import dev.idempotent.spring.guard.Engines;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.h2.api.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.JdbcTemplate;

/** The pages in headless Chromium, with CSRF protection on. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BrowserTest {

    @LocalServerPort
    private int port;

    @Autowired
    private DataSource dataSource;

    @Autowired
    private Engines engines;

    private ChromeDriver browser;
    private String item;

    @BeforeAll
    void openBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(LocalProcess.program("chromium", "chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File(LocalProcess.program("chromedriver", "chromium-driver")))
                        .build(),
                options);
        browser.manage().timeouts().implicitlyWait(Duration.ofSeconds(10));
    }

    @AfterAll
    void closeBrowser() {
        browser.quit();
    }

    @BeforeEach
    void newItem() {
        item = "<b>" + UUID.randomUUID();
    }

    @Test
    void doubleClickOnAReplayFormEndsOnTheSuccessPage() {
        fill("/checkout?express=true", "1");
        // The first order is held in its insert until the second click is waiting for it.
        JdbcTemplate jdbc = new JdbcTemplate(dataSource);
        jdbc.execute("CREATE TRIGGER held BEFORE INSERT ON purchase CALL '" + Gate.class.getName() + "'");
        Gate.opens = () -> engines.get("").waiting() == 1;
        browser.executeScript(
                "const button = document.querySelector('button'); button.click(); setTimeout(() => button.click(), 300)");

        assertThat(browser.findElement(By.tagName("strong")).getText()).isEqualTo(item);
        jdbc.execute("DROP TRIGGER held");
        assertThat(orders()).isOne();
    }

    @Test
    void refreshAndTheSameFormSentAgainOrderNothingMore() {
        fill("/checkout", "1");
        String rendered = (String)
                browser.executeScript(
                        "const form = document.forms[0]; form.item.setAttribute('value', form.item.value); return form.outerHTML");
        submit();
        browser.findElement(By.tagName("strong"));
        browser.navigate().refresh();
        browser.executeScript("document.body.innerHTML = arguments[0]", rendered);
        submit();

        assertThat(browser.findElement(By.id("message")).getText()).contains("already been submitted");
        assertThat(browser.findElement(By.tagName("h1")).getText()).isEqualTo("409 Conflict");
        assertThat(orders()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/checkout", "/checkout?express=true"})
    void twoTabsPlaceTwoOrders(String page) {
        fill(page, "1");
        String first = browser.getWindowHandle();
        browser.switchTo().newWindow(WindowType.TAB);
        fill(page, "1");
        submit();
        browser.findElement(By.tagName("strong"));
        browser.close();
        browser.switchTo().window(first);
        submit();
        await().until(() -> orders() == 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/checkout", "/checkout?express=true"})
    void formWithErrorsCanBeCorrected(String page) {
        fill(page, "0");
        submit();
        assertThat(browser.findElement(By.className("error")).getText()).contains("greater than 0");
        assertThat(browser.findElement(By.name("_csrf")).getDomProperty("value"))
                .isNotEmpty();
        type("quantity", "2");
        submit();

        assertThat(browser.findElement(By.tagName("strong")).getText()).isEqualTo(item);
        assertThat(orders()).isOne();
    }

    @Test
    void tokenOfAnotherSessionIsRefused() {
        fill("/checkout", "1");
        String stolen = browser.findElement(By.name("token")).getDomProperty("value");
        browser.manage().deleteAllCookies();
        fill("/checkout", "1");
        browser.executeScript("document.forms[0].token.value = arguments[0]", stolen);
        submit();

        assertThat(browser.findElement(By.id("message")).getText()).contains("not valid");
        assertThat(orders()).isZero();
    }

    @Test
    void everyButtonShowsTwentyResponsesAndItsEffects() throws IOException {
        browser.manage().window().setSize(new Dimension(1250, 950));
        browser.get("http://127.0.0.1:" + port);
        assertThat(browser.findElements(By.tagName("section"))).hasSize(16).allSatisfy(section -> {
            section.findElement(By.tagName("button")).click();
            assertThat(section.findElement(By.cssSelector("output[class]")).getText())
                    .isEqualTo(section.getDomAttribute("id").equals("unguarded") ? "20 effects" : "1 effect");
            assertThat(section.findElements(By.tagName("li"))).hasSize(20);
        });
        browser.executeScript("scrollTo(0, 0)");
        Files.write(Path.of("target/shop.png"), browser.getScreenshotAs(OutputType.BYTES));
    }

    private void fill(String page, String quantity) {
        browser.get("http://127.0.0.1:" + port + page);
        type("item", item);
        type("quantity", quantity);
    }

    private void type(String field, String text) {
        browser.findElement(By.name(field)).clear();
        browser.findElement(By.name(field)).sendKeys(text);
    }

    private void submit() {
        browser.findElement(By.tagName("button")).click();
    }

    private int orders() {
        return new JdbcTemplate(dataSource)
                .queryForObject("SELECT COUNT(*) FROM purchase WHERE item = ?", Integer.class, item);
    }

    public static final class Gate implements Trigger {
        static volatile Callable<Boolean> opens;

        @Override
        public void fire(Connection connection, Object[] before, Object[] after) {
            await().until(opens);
        }
    }
}
