package kafkalab.driver;

import java.security.KeyStore;
import java.security.Provider;
import java.security.Security;
import java.security.cert.X509Certificate;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactorySpi;
import javax.net.ssl.X509TrustManager;

/** For a connection file that turns verification off, which the Java client has no setting for. */
public final class TrustAnyBroker extends TrustManagerFactorySpi implements X509TrustManager {
    private static final String ALGORITHM = "TrustAnyBroker";

    /** Returns the value for ssl.trustmanager.algorithm. No other client is affected. */
    static String register() {
        Provider provider = new Provider(ALGORITHM, "1", "accepts any certificate") {};
        provider.put("TrustManagerFactory." + ALGORITHM, TrustAnyBroker.class.getName());
        Security.addProvider(provider);
        return ALGORITHM;
    }

    @Override
    protected void engineInit(KeyStore unused) {
        // It needs no authorities.
    }

    @Override
    protected void engineInit(ManagerFactoryParameters unused) {
        // It needs no parameters.
    }

    @Override
    protected TrustManager[] engineGetTrustManagers() {
        return new TrustManager[] {this};
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) {
        throw new UnsupportedOperationException("a client has no clients");
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) {
        // The user asked for this.
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
